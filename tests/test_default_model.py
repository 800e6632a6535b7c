"""What the shipped model makes of names and pronouns, and that its card tells the truth."""

import json
import unicodedata
from pathlib import Path

import numpy as np
import onnxruntime
import polars as pl
import pytest

import userkind

FOLDER = Path(__file__).parents[1] / "models/default"
NAMES = {
    "female": [
        *("Sarah Quillon", "SARAH QUILLON", "𝓢𝓪𝓻𝓪𝓱 𝓠𝓾𝓲𝓵𝓵𝓸𝓷", "🌸Sarah🌸", "ꜱᴀʀᴀʜ", "🅂🄰🅁🄰🄷"),
        *("S a r a h", "Dr. Sarah Quillon, PhD", "Mrs John Quillon", "Zoë Mühlbrenner"),
        *("Sarah James", "Mary O'Sullow", "Sarah Quillon | Vegan Coach", "Екатерина Лунёва"),
        *("Ελένη Κορδάτου", "فاطمة النجار", "שרה אלמוג", "प्रिया वेलन"),
    ],
    "male": [
        *("Dr John Quillon", "Mr. Kelly", "José Marvento", "J. Robert Quillon", "Дмитрий Лунёв"),
        *("Γιώργος Κορδάτος", "محمد النجار", "Tom Quillon #CleanRivers"),
    ],
    "organization": [
        *("Martha's Kitchen", "Martha Quillon Bakery", "John Quillon & Partners", "Quillon Inc"),
        *("Henry Quillon University", "City of Alderby"),
    ],
}
STATEMENTS = {
    "female": [
        *("she/her", "She / Her", "(she)", "Pronouns: she", "she|her", "she//her", "𝘴𝘩𝘦/𝘩𝘦𝘳"),
        *("she, her, hers", "ella/she", "sie/ihr", "she/her | all views mine", "IT | she/her"),
        *("Chicago, IL | she/her", "Chicago, IL / she/her", "she/her / IT / all things tech"),
    ],
    "male": [
        "ʜᴇ/ʜɪᴍ",
        "dad of a son, he/him",
        "he/him",
        "HE/HIM/HIS",
        "[he]",
        "il/lui",
        "él/he",
        "ER nurse | he/him",
    ],
    "individual": [
        *("they/them", "she/they", "he/she", "she/her/they", "xe/xem", "it/its", "any/all"),
        *("any pronouns", "nonbinary artist", "Non-binary", "enby, she/her"),
    ],
}
NO_STATEMENTS = [
    *("Higher Education (HE) policy", "Health and Environment (SHE)", "With a cat (she/they)"),
    *("Raising a son (he/him/his)", "Raising a nonbinary daughter"),
    *("She said he told them so", "I told her her dog ran", "IT | all views mine", "IL | ER nurse"),
    *("for nonbinary people", "my nonbinary kid", "https://example.org/she/her", "love her/him"),
]


@pytest.fixture(scope="module")
def model():
    return userkind.load()


def answer(model, **account):
    return model.predict([account])[0]["user_type"]


def shares(model, **account):
    return [v for k, v in model.predict([account])[0].items() if k.startswith("user_type_")]


@pytest.mark.parametrize(("kind", "name"), [(k, n) for k, names in NAMES.items() for n in names])
def test_a_name_as_people_write_it(model, kind, name):
    assert answer(model, name=name) == kind


def test_a_name_inside_a_handle(model):
    handles = ["sarahjones92", "xXmikeXx", "DJSarah", "john_q_77", "alderby_inc"]
    found = model.predict([{"handle": handle} for handle in handles])["user_type"]
    assert found == ["female", "male", "female", "male", "organization"]


@pytest.mark.parametrize("form", ["@{}", "{}.bsky.social", "{}@example.social", " {}\n"])
def test_a_handles_sign_and_server_change_nothing(model, form):
    assert shares(model, handle=form.format("robinq92")) == shares(model, handle="robinq92")


def test_spacing_composition_and_link_addresses_change_nothing(model):
    one = shares(model, description="Café owner. Menu: https://a.example/1 here")
    assert one == shares(
        model, description="  Cafe\u0301  owner.\r\nMenu: https://b.test/xyz here "
    )


def test_a_name_in_an_unreadable_script_is_not_sure_of_anything(model):
    assert (
        max(model.predict([{"name": n} for n in ("王伟", "김민수")])["user_type_confidence"]) < 0.6
    )


def test_a_brand_with_a_persons_name_is_told_by_the_rest(model):
    bio = "Official account. We make shoes and bags. Shop online or visit our stores."
    assert answer(model, name="Henry Quillon Ltd", description=bio) == "organization"
    assert answer(model, name="Senator Henry Quillon", description="Official account.") == "male"


@pytest.mark.parametrize(("kind", "said"), [(k, s) for k, all in STATEMENTS.items() for s in all])
def test_stated_pronouns_win_over_the_name(model, kind, said):
    name = "Mary Quillon" if kind == "male" else "John Quillon"
    assert answer(model, name=name, description=said) == kind
    assert answer(model, name=f"{name} {said}") == kind
    assert answer(model, name=name, location=said) == kind


@pytest.mark.parametrize("said", NO_STATEMENTS)
def test_other_uses_of_those_words_decide_nothing(model, said):
    rows = [{"name": name, "description": said} for name in ("Mary Quillon", "John Quillon")]
    assert model.predict(rows)["user_type"] == ["female", "male"]


def test_the_pronouns_field_needs_one_word_and_a_post_states_nothing(model):
    assert answer(model, name="John Quillon", pronouns="she") == "female"
    assert answer(model, pronouns="They") == "individual"
    assert answer(model, name="John Quillon", text="My friend goes by she/her") == "male"


def test_those_who_state_neither_gender_get_no_guess_at_one(model):
    row = model.predict([{"name": "Mary Quillon", "description": "they/them"}])[0]
    assert row["user_type_female"] == row["user_type_male"]
    assert row["user_type_confidence"] > 0.95


def test_the_paid_badge_changes_nothing(model):
    assert shares(model, name="Robin", verified=True) == shares(model, name="Robin", verified=False)


def test_the_file_runs_on_onnx_runtime_alone(model):
    rows = [{"name": "𝓢𝓪𝓻𝓪𝓱 🌸", "follower_count": 80}, {"handle": "q", "description": "he/him"}]
    manifest = json.loads((FOLDER / "model.json").read_text())
    feed = {}
    for field, kind in manifest["inputs"].items():
        if kind == "text":
            text = "".join(unicodedata.normalize("NFKC", row.get(field, "")) + "\0" for row in rows)
            feed[field] = np.array([ord(char) for char in text], np.int32)
        else:
            feed[field] = np.array([row.get(field, np.nan) for row in rows], np.float32)
    probabilities, answers = onnxruntime.InferenceSession(FOLDER / "model.onnx").run(None, feed)
    classes = manifest["targets"]["user_type"]["classes"]
    expected = model.predict(rows)
    assert [classes[answer] for answer in answers] == expected["user_type"] == ["female", "male"]
    assert probabilities[:, 0] == pytest.approx(expected["user_type_female"], abs=1e-5)


def test_it_is_under_ten_megabytes():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 10_000_000


@pytest.mark.parametrize(
    ("name", "file", "target", "least"),
    [
        ("CrowdFlower, fold 0", "crowdflower", "user_type", 0.786),
        ("Humanizr, fold 0 (organization or not)", "humanizr", "label", 0.93),
    ],
)
def test_the_cards_scores_are_the_models(model, data, name, file, target, least):
    found = userkind.evaluate(data / file / "accounts.csv.gz", target, model=model, test_fold=0)
    scores = found.targets[target]
    assert scores.accuracy == pytest.approx(model.manifest.scores[name]["accuracy"], abs=0.002)
    assert f"{model.manifest.scores[name]['accuracy']:.1%}" in (FOLDER / "CARD.md").read_text()
    assert scores.accuracy > least
    assert scores.calibration_error <= 0.03


@pytest.mark.parametrize("fields", [["handle"], ["handle", "text"], ["description"]])
def test_it_stays_calibrated_on_few_fields(model, data, fields):
    accounts = userkind.read(data / "crowdflower/accounts.csv.gz").to_polars()
    unseen = accounts.filter(pl.col("fold") == "0").select(*fields, "user_type").drop_nulls()
    scores = userkind.evaluate(unseen, "user_type", model=model).targets["user_type"]
    assert scores.calibration_error < 0.05
    assert scores.accuracy > scores.majority + 0.2
