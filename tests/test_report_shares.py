"""Corrected and audited shares, and the audit's sheet."""

import csv

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import userkind
from made_up import QUICK, accounts
from userkind.campaign.estimates import audited, memberships
from userkind.inference import Target
from userkind.inference.predictions import Judgement

CLASSES = ("female", "male", "organization")
PRIOR = np.array([0.5, 0.3, 0.2])


def simulated(mix, size, random, lean=0):
    """True classes, and a judgement that is exactly calibrated for `PRIOR` unless it leans."""
    truth = random.choice(3, size, p=mix)
    odds = np.exp(1.5 * (random.normal(size=(size, 3)) + 1.5 * np.eye(3)[truth]) + lean) * PRIOR
    return np.eye(3)[truth], Judgement(odds / odds.sum(axis=1, keepdims=True), odds.argmax(axis=1))


def test_the_correction_finds_a_mix_that_counting_misses():
    truth, judgement = simulated([0.1, 0.2, 0.7], 20_000, np.random.default_rng(0))
    corrected = memberships(Target(CLASSES), PRIOR, judgement).mean(axis=0)[:3]
    assert corrected == pytest.approx(truth.mean(axis=0), abs=0.01)
    assert (judgement.chosen == 2).mean() < 0.6


def test_a_topic_that_sways_every_post_is_not_taken_for_the_mix():
    (truth, profiles), (_, swayed) = (
        simulated([0.3, 0.4, 0.3], 20_000, np.random.default_rng(0), lean)
        for lean in (0, np.array([0, 0.4, 0]))
    )
    alone, checked = (
        memberships(Target(CLASSES), PRIOR, swayed, *view)[:, 1].mean() - truth[:, 1].mean()
        for view in ([], [profiles])
    )
    assert alone > 0.05 and abs(checked) < alone / 3


@pytest.mark.parametrize("mix", [[0.4, 0.35, 0.25], [0.02, 0.08, 0.9]])
@pytest.mark.parametrize("lean", [0, np.array([3, 0, -2])], ids=["calibrated", "biased"])
def test_intervals_cover_the_truth_even_if_the_model_is_wrong(mix, lean):
    random, covered = np.random.default_rng(1), []
    for _ in range(400):
        truth, judgement = simulated(mix, 2000, random, lean)
        found = audited(judgement.probabilities, np.arange(100), truth[:100])
        covered.append((found["low"] <= truth.mean(axis=0)) & (truth.mean(axis=0) <= found["high"]))
    assert 0.925 <= np.mean(covered, axis=0).min() <= 0.985


@given(st.integers(1, 30), st.integers(0, 30), st.integers(0, 999))
def test_audited_shares_add_up_and_a_census_is_exact(size, others, seed):
    truth, judgement = simulated(PRIOR, size + others, np.random.default_rng(seed))
    found = audited(judgement.probabilities, np.arange(size), truth[:size])
    assert found["share"].sum() == pytest.approx(1)
    assert (found["low"] <= found["share"] + 1e-9).all() and (
        found["share"] <= found["high"] + 1e-9
    ).all()
    if not others:
        assert found["low"] == pytest.approx(truth.mean(axis=0)) == found["high"]


def test_what_an_account_states_or_does_not_tell_is_not_shared_out():
    rows = [{"id": 1, "name": "Ann Lee", "bio": "Poet, they/them"}, {"id": 2}]
    corrected = userkind.report(rows).estimates["user_type"]["corrected"]
    shares = {kind: round(row["accounts"], 2) for kind, row in corrected.items()}
    assert shares == {"female": 0, "male": 0, "organization": 0, "individual": 0.5, "unknown": 0.5}


def test_a_models_prior_follows_its_weights():
    rows = [row | {"w": 4 if row["role"] == "other" else 1} for row in accounts(60)]
    model = userkind.train(rows, "role", settings=QUICK, weights="w")
    assert userkind.report(rows, model).model["priors"]["role"]["other"] == pytest.approx(2 / 3)


def test_on_real_accounts_the_correction_halves_the_error(data):
    pool = userkind.read(data / "crowdflower/accounts.csv.gz").to_polars().filter(fold="0")
    parts = {"female": 100, "male": 200, "organization": 650}
    drawn = pl.concat(pool.filter(user_type=kind).head(n) for kind, n in parts.items())
    report = userkind.report(
        drawn.select("handle", "description", "text", "post_count", "likes_given")
    )
    truth = np.array([*parts.values()]) / len(drawn)
    counted = [report.targets["user_type"][kind]["shares"]["accounts"] for kind in parts]
    corrected = [report.estimates["user_type"]["corrected"][kind]["accounts"] for kind in parts]
    assert abs(corrected - truth).mean() < abs(counted - truth).mean() / 2


@pytest.fixture(scope="module")
def campaign(veganism):
    return userkind.read(veganism / "veganism.csv")


@pytest.fixture(scope="module")
def sheet(cli, veganism, tmp_path_factory):
    """An audit's rows, answered."""
    path = tmp_path_factory.mktemp("audit") / "audit.csv"
    told = cli("label", veganism / "veganism.csv", "--audit", 120, "-o", path).stderr
    assert "user_type: female, male, organization, individual, unsure" in told
    assert (
        "may hold answers"
        in cli("label", veganism / "veganism.csv", "--audit", 9, "-o", path).stderr
    )
    truth = dict(pl.read_csv(veganism / "truth.csv")["id", "user_type"].rows())
    rows = list(csv.DictReader(path.open(encoding="utf-8-sig", newline="")))
    assert {row["user_type"] for row in rows} == {""}
    return [row | {"user_type": truth[int(row["id"].lstrip("'"))]} for row in rows]


def audit_of(campaign, rows, **options):
    return userkind.report(campaign, audit=rows, **options).estimates["user_type"]["audited"]


def test_an_audit_gives_intervals_round_the_truth(cli, veganism, sheet, tmp_path):
    pl.DataFrame(sheet).write_csv(tmp_path / "audit.csv", separator=";")
    report = userkind.report(veganism / "veganism.csv", audit=tmp_path / "audit.csv")
    truth = pl.read_csv(veganism / "truth.csv")["user_type"]
    for kind, row in report.estimates["user_type"]["audited"]["types"].items():
        assert row["low"] < (truth == kind).mean() < row["high"] < row["low"] + 0.08
    assert "an audit of 120 accounts" in report.findings[1]
    done = cli("report", veganism / "veganism.csv", "--audit", tmp_path / "audit.csv")
    assert done.stdout == f"{report}\n" and "95% interval" in done.stdout


def test_answers_may_be_typed_loosely_and_the_rows_sorted(campaign, sheet):
    typed = {"female": " F", "male": "Male ", "organization": "organisation"}
    half = [row | {"user_type": typed[row["user_type"]] * (n < 60)} for n, row in enumerate(sheet)]
    half.sort(key=lambda row: row["handle"])
    assert audit_of(campaign, half) == audit_of(campaign, sheet[:60])


def test_unsure_and_passed_over_rows_stay_in_the_denominator(campaign, sheet):
    doubts = ["unsure", "?", ""] * 10
    rows = [row | {"user_type": doubt} for row, doubt in zip(sheet, doubts, strict=False)]
    found = audit_of(campaign, rows + sheet[30:])
    assert (found["size"], found["types"]["unsure"]["answers"]) == (120, 30)
    assert found["types"]["unsure"]["share"] == pytest.approx(0.25)


def test_a_coarse_audit_counts_children_under_their_parent(campaign, sheet):
    types = audit_of(campaign, sheet, coarse=True)["types"]
    assert types["individual"]["answers"] == sum(r["user_type"] != "organization" for r in sheet)


@pytest.mark.parametrize(
    ("answer", "message"), [("dog", 'line 1: "dog" is not one'), ("", "no answers")]
)
def test_an_audit_that_cannot_be_meant_is_refused(campaign, sheet, answer, message):
    with pytest.raises(userkind.UserkindError, match=message):
        audit_of(campaign, [row | {"user_type": answer} for row in sheet])


def test_a_sheet_holds_no_formula_and_no_number_that_excel_would_round(tmp_path):
    rows = [{"id": "1276232539510919168", "handle": "mar1", "name": "=1+1", "bio": "Zoë"}]
    assert userkind.draw_audit(rows, 5, tmp_path / "a.csv") == 1
    text = (tmp_path / "a.csv").read_text("utf-8")
    assert text.startswith("\ufeffdraw,user_type,")
    assert "1,,'@mar1,'=1+1,Zoë," in text and text.endswith(",'1276232539510919168,0\n")
