"""`label`: its page in a real browser, its sheets, and the tutorial's commands."""

import csv
import re
import shlex
import subprocess
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import requests
from playwright.sync_api import expect

import userkind
from made_up import QUICK, picture
from userkind.labelling.desk import Desk
from userkind.labelling.rounds import next_round

ROOT = Path(__file__).parents[1]
CAMPAIGN = """
[targets.role.practitioner]
keywords = ["my practice"]
[targets.role.promotional]
keywords = ["shop"]
[targets.mood.glad]
[targets.mood.sad]
"""
ODD = "<img src=x onerror=alert(1)> =1+1 Zoë"


@pytest.fixture
def home(tmp_path):
    picture("other", 1).save(tmp_path / "face.png")
    bios = ["my practice", "shop", "shop and my practice", "hello"]
    rows = [
        {
            "id": str(1276232539510919168 + n),
            "handle": f"mar{n}",
            "bio": f"{bios[n % 4]} {ODD}",
            "image": "face.png",
        }
        for n in range(40)
    ]
    pl.DataFrame(rows).write_csv(tmp_path / "accounts.csv")
    (tmp_path / "c.toml").write_text(CAMPAIGN)
    return tmp_path


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def start(home):
    started = []

    def begin(*options):
        command = ["label", "accounts.csv", "--campaign", "c.toml", "--port", "0", *options]
        process = subprocess.Popen(
            [sys.executable, "-m", "userkind", *command],
            cwd=home,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        found = (re.search(r"http://\S+", line) for line in process.stderr)
        return process, next(filter(None, found))[0]

    yield begin
    for process in started:
        process.kill()
        process.communicate()


def press(page, key):
    """And wait until the page shows what the server answered."""
    page.evaluate("document.querySelector('button').id = 'old'")
    page.keyboard.press(key)
    expect(page.locator("#old")).to_have_count(0)


def test_keys_answer_skip_and_undo_and_a_kill_loses_nothing(browser, home, start):
    process, address = start("--labeller", "ann")
    page, trouble = browser.new_page(), []
    page.on("console", lambda m: trouble.append(m.text))
    page.on(
        "request", lambda request: request.url.startswith(address) or trouble.append(request.url)
    )
    page.goto(address)
    expect(page.locator("#asked")).to_contain_text("at random")
    expect(page.locator("#description")).to_contain_text(ODD)
    expect(page.locator("#picture")).to_be_visible()
    expect(page.locator(".suggested")).to_have_count(0)
    first = page.inner_text("#handle")
    press(page, "2")
    assert [(r["handle"], r["role"], r["mood"]) for r in rows_of(home / "answers.csv")] == [
        (f"'{first}", "promotional", "")
    ]
    press(page, "s")
    expect(page.locator(".suggested")).to_have_count(1)
    second = page.inner_text("#handle")
    for key in "11u":
        press(page, key)
    assert (page.inner_text("#handle"), page.inner_text("h1")) == (second, "Which mood?")
    for key in "21":
        press(page, key)
    expect(page.locator("#standing")).to_contain_text("of 1 random account")
    assert trouble == []
    third = page.inner_text("#handle")
    process.kill()
    process.wait()
    page.keyboard.press("1")
    expect(page.locator("#problem")).to_contain_text("Not saved")

    saved = [
        [row[name] for name in ("role", "mood", "labeller", "asked")]
        for row in rows_of(home / "answers.csv")
    ]
    assert saved == [
        ["promotional", "unsure", "ann", "random"],
        ["practitioner", "sad", "ann", "model"],
        ["practitioner", "", "ann", "model"],
    ]
    page.goto(start("--labeller", "ann")[1])
    expect(page.locator("#handle")).to_have_text(third)
    for key in "uu":
        press(page, key)
    assert page.inner_text("#handle") == second
    labelled = userkind.read(home / "accounts.csv", labels=home / "answers.csv").to_polars()
    assert sorted(labelled["role"].drop_nulls()) == ["practitioner", "promotional"]


def answer(address, label):
    question = requests.get(f"{address}question").json()
    body = {"account": question["account"], "target": question["target"], "label": label}
    return requests.post(f"{address}answer", json=body), body


def test_no_other_site_can_read_or_write(browser, home, start):
    _, address = start("--target", "role")
    _, body = answer(address, "no such class")
    for headers in (
        {"Origin": "http://example.org"},
        {"Host": "example.org"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert requests.get(f"{address}question", headers=headers).status_code == 403
        assert requests.post(f"{address}undo", json={}, headers=headers).status_code == 403
    page = browser.new_page()
    page.goto(
        f"{address.replace('127.0.0.1', 'localhost')}nothing"
    )  # another origin, with no policy
    script = """async ([address, body]) => {
        const blind = {method: "POST", mode: "no-cors", body: JSON.stringify(body)};
        await fetch(address + "answer", blind).catch(() => {});
        return fetch(address + "question").then(() => "read", () => "refused");
    }"""
    assert page.evaluate(script, [address, body | {"label": "promotional"}]) == "refused"
    assert not (home / "answers.csv").exists()
    done, body = answer(address, "promotional")
    assert done.ok and requests.post(f"{address}answer", json=body).status_code == 409
    assert len(rows_of(home / "answers.csv")) == 1


def test_two_labellers_at_once_share_the_random_accounts(cli, home, start):
    options = ["--target", "role", "--random", "0.5"]
    (_, ann), (_, bob) = (start("--labeller", name, *options) for name in ("ann", "bob"))
    for turn in range(8):
        answer(ann, "practitioner" if turn < 4 else "promotional")
        answer(bob, "practitioner" if turn < 6 else "promotional")
    rows = pl.DataFrame(rows_of(home / "answers.csv"))
    assert rows.filter(asked="random")["id"].value_counts()["count"].to_list() == [2] * 4
    told = cli("label", "accounts.csv", "--campaign", "c.toml", "--status", cwd=home).stdout
    assert "role: ann and bob agree on 75% of 4 accounts, kappa 0.50." in told, told
    (conflict,) = re.findall(r"conflict on (\w+): ann promotional, bob practitioner", told)
    data = userkind.read(home / "accounts.csv", labels=home / "answers.csv").to_polars()
    assert data.filter(handle=conflict)["role"].item() is None


def test_a_sheet_comes_back_as_excel_saves_it(cli, home):
    def go(sheet, *more):
        options = ["--campaign", "c.toml", "--target", "role", "--size", "10", "--random", "0.3"]
        return cli("label", "accounts.csv", *options, "--sheet", sheet, *more, cwd=home)

    go("round.csv")
    rows = rows_of(home / "round.csv")
    assert [bool(row["suggested role"]) for row in rows] == [
        row["asked"] == "model" for row in rows
    ]
    assert [row["asked"] for row in rows].count("random") == 3 and rows[0]["asked"] == "random"
    for row in rows[2:8]:
        row |= {"role": "Prom ", "id": "1.27623E+18"}
    with (home / "round.csv").open("w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writerows([dict(zip(rows[0], rows[0], strict=True)), *reversed(rows)])
    go("round.csv")
    saved = rows_of(home / "answers.csv")
    assert [(r["handle"], r["role"]) for r in saved] == [
        (rows[0]["handle"], "unsure"),
        *((row["handle"], "promotional") for row in rows[2:8]),
    ]
    assert all(re.fullmatch(r"'\d{19}", row["id"]) for row in saved)
    assert "Prom " in (home / "round.1.csv").read_text("cp1252")

    following = rows_of(home / "round.csv")
    assert {row["handle"] for row in following}.isdisjoint(row["handle"] for row in saved)
    pl.DataFrame(saved).with_columns(language=pl.lit("mine")).write_csv(
        home / "answers.csv", separator=";"
    )
    book = openpyxl.Workbook()
    for row in [list(following[0]), *(list((row | {"role": "pra"}).values()) for row in following)]:
        book.active.append(row)
    book.save(home / "round.xlsx")
    assert go("round.csv").returncode == 0
    assert [row["language"] for row in rows_of(home / "answers.csv")] == ["mine"] * 7 + [""] * 10
    before = (home / "round.csv").read_bytes()
    assert "has no answers yet" in go("round.csv").stderr
    assert (home / "round.csv").read_bytes() == before


def desk_of(home, labeller="ann", targets=(), share=0.5, **reading):
    data = userkind.read(home / "accounts.csv", campaign=home / "c.toml", **reading)
    return Desk(data, data.campaign.chosen(targets), home / "answers.csv", labeller, share, 0)


def fill(sheet, **cells):
    pl.DataFrame([row | cells for row in rows_of(sheet)]).write_csv(sheet)


def on_disk(home, *columns):
    return {tuple(row[name] for name in columns) for row in rows_of(home / "answers.csv")}


def test_no_sheet_undo_or_other_target_changes_a_saved_answer(home):
    sheet = home / "round.csv"
    next_round(desk_of(home, targets=["role"]), sheet, 4)
    fill(sheet, role="pra", draw="1 check")
    next_round(desk_of(home, targets=["role"]), sheet, 4)
    sheet.unlink()
    next_round(desk := desk_of(home), sheet, 4)
    assert {row["role"] for row in rows_of(sheet)} == {"practitioner"}
    fill(sheet, role="promotional", mood="sad")
    next_round(desk_of(home, targets=["role"]), sheet, 4)
    assert on_disk(home, "role", "mood") == {("practitioner", "sad")}

    next_round(desk_of(home, "bob"), theirs := home / "bob.csv", 2)
    fill(theirs, role="promotional", mood="glad")
    next_round(desk, theirs, 2)
    desk_of(home, targets=["role"]).undo()
    expected = {("ann", "practitioner", "sad"), ("ann", "", "sad"), ("bob", "promotional", "glad")}
    assert on_disk(home, "labeller", "role", "mood") == expected

    (copy := home / "copy.csv").write_bytes(before := (home / "answers.csv").read_bytes())
    (home / "answers.csv").write_bytes(before.replace(b"glad", b"sad"))
    next_round(desk, copy, 2)
    assert on_disk(home, "mood") == {("sad",)} and copy.read_bytes() == before


def test_the_random_answers_are_a_sample_of_all_of_todays_accounts(home):
    rows = pl.read_csv(home / "accounts.csv", infer_schema=False)
    desk = desk_of(
        home, share=1, labels=rows.select("id", role=pl.lit("promotional"), mood=pl.lit("sad"))[:30]
    )
    for question in list(desk.questions()):
        desk.answer(question, {"role": "practitioner", "mood": "glad"})
    assert len(rows_of(home / "answers.csv")) == 10
    assert len(desk.known()["role"]) + sum(p < 30 for p in desk.known(at_random=True)["role"]) == 30

    model = userkind.train(
        rows.with_columns(mood=pl.Series(["sad", "numb"] * 20)), "mood", settings=QUICK
    )

    def audit(accounts):
        report = userkind.report(
            accounts, model, campaign=home / "c.toml", audit=home / "answers.csv"
        )
        return report.estimates["mood"]["audited"]

    assert audit(rows)["types"]["glad"]["answers"] == 10
    assert audit(rows[:20])["size"] == sum(p < 20 for p in desk.known(at_random=True)["role"])
    with pytest.raises(userkind.UserkindError, match="no random sample of this input"):
        audit(pl.concat([rows, pl.DataFrame({"id": list(map(str, range(4000)))})], how="diagonal"))


def test_a_users_own_labels_are_never_written_over(cli, home):
    (home / "mine.csv").write_text("handle,role\nmar1,promotional\n")
    done = cli(
        "label", "accounts.csv", "--campaign", "c.toml", "-o", "mine.csv", "--status", cwd=home
    )
    assert "Give it as --labels" in done.stderr
    assert (home / "mine.csv").read_text() == "handle,role\nmar1,promotional\n"


def test_the_tutorial(cli, tmp_path):
    text = (ROOT / "docs/new-campaign.md").read_text("utf-8")
    said = []
    for line in "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).splitlines():
        program, *arguments = shlex.split(line)
        if program == "python":
            subprocess.run(
                [sys.executable, ROOT / arguments[0], *arguments[1:]], cwd=tmp_path, check=True
            )
            continue
        if "--sheet" in arguments and (sheet := tmp_path / "round.csv").exists():
            truth = {row.pop("id"): row for row in rows_of(tmp_path / "truth.csv")}
            pl.DataFrame([r | truth[r["id"].lstrip("'")] for r in rows_of(sheet)]).write_csv(sheet)
        done = cli(*arguments, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        said.append(done.stderr)
    assert "unmeasured" in said[2] and "On 20 test accounts, role has" in said[-2]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "an audit of 20 accounts" in page and "unmeasured" not in page
    labelled = userkind.read(tmp_path / "veganism.csv", labels=tmp_path / "truth.csv")
    scores = userkind.evaluate(labelled, ["role", "motivation"], model=tmp_path / "vegans").targets
    assert min(own.accuracy for own in scores.values()) > 0.93
