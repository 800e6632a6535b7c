"""The default model's training rows: two data sets, each lent the fields that it lacks.

CrowdFlower has gender and posts, but no display names or follower counts. Humanizr has those, but
no gender and no posts. Left so, a field's presence would tell which set a row is from, and nothing
would teach what a display name says about gender.
"""

import re
import zlib
from pathlib import Path

import numpy as np

import userkind
from userkind.accounts import as_accounts
from userkind.fields import COUNT_FIELDS
from userkind.registry import load_recipe
from userkind.training.features import Features, extractors_of

Row = dict[str, object]

FIELDS = ("handle", "name", "description", "text", *COUNT_FIELDS)
ORGANIZATIONS = 0.28  # the share of organizations that both sets are weighted to
BOT_POST = "Get Weather Updates from The Weather Channel"
BOT_WEIGHT = 0.2  # these are a sixth of CrowdFlower's organizations, and have people's handles
UNSURE_WEIGHT = 0.4
LENT = 0.55  # the share of rows that borrow a field
TITLED = 0.05
TITLES = {
    "female": ["Dr.", "Dr", "Prof.", "Rev.", "Coach", "Mayor", "Mrs.", "Ms.", "Miss"],
    "male": ["Dr.", "Dr", "Prof.", "Rev.", "Coach", "Mayor", "Mr.", "Mr", "Sir"],
}


def training_rows(data: Path, folds: set[int], seed: int = 0) -> list[Row]:
    """Rows with `user_type`, a `weight`, and a `group` of the rows that share any text."""
    random = np.random.default_rng(seed)
    sure = _rows(data / "crowdflower/accounts.csv.gz", "user_type", folds)
    crowdflower = [_without_garble(row) for row in (*sure, *_unsure(data, sure, folds))]
    humanizr = _rows(data / "humanizr/accounts.csv.gz", "label", folds)
    for row in crowdflower:
        row["weight"] *= BOT_WEIGHT if BOT_POST in (row["text"] or "") else 1
    for rows in (crowdflower, humanizr):
        _weigh_organizations(rows)
    _lend(crowdflower, humanizr, random)
    return [*crowdflower, *humanizr]


def _rows(file: Path, label: str, folds: set[int], also: tuple[str, ...] = ()) -> list[Row]:
    table = userkind.read(file).to_polars().select(*FIELDS, *also, user_type=label)
    return [
        {**row, "weight": 1.0, "group": row["handle"]}
        for row in table.iter_rows(named=True)
        if zlib.crc32(row["handle"].lower().encode()) % 5 in folds
    ]


def _unsure(data: Path, sure: list[Row], folds: set[int]) -> list[Row]:
    """The accounts on which most of CrowdFlower's contributors agreed, but not all."""
    taken = {row["handle"].lower() for row in sure}
    types = {"female": "female", "male": "male", "brand": "organization"}
    rows = _rows(data / "crowdflower/original.csv.gz", "gender", folds, ("gender:confidence",))
    return [
        {**row, "user_type": types[row["user_type"]], "weight": UNSURE_WEIGHT}
        for row in rows
        if float(row.pop("gender:confidence") or 0) > 0.5
        and row["user_type"] in types
        and row["handle"].lower() not in taken
    ]


def _without_garble(row: Row) -> Row:
    """CrowdFlower's emoji and other scripts were mangled past repair, so they are dropped."""
    garble = re.compile(r"_*[^\x00-\x7f](?:_|[^\x00-\x7f])*")
    return row | {key: garble.sub(" ", row[key] or "") or None for key in ("description", "text")}


def _weigh_organizations(rows: list[Row]) -> None:
    firms = [row for row in rows if row["user_type"] == "organization"]
    theirs, total = (sum(row["weight"] for row in some) for some in (firms, rows))
    for row in firms:
        row["weight"] *= ORGANIZATIONS / (1 - ORGANIZATIONS) * (total - theirs) / theirs


def _lend(borrowers: list[Row], lenders: list[Row], random: np.random.Generator) -> None:
    """Pair each CrowdFlower row with a Humanizr row that fits its label, and swap fields."""
    female = (1 + _name_features(lenders)["name_lean"]) / 2
    is_firm = np.array([row["user_type"] == "organization" for row in lenders])
    # Drawn in proportion to how female or male it is, a name keeps its true odds.
    odds = {"organization": is_firm, "female": female * ~is_firm, "male": (1 - female) * ~is_firm}
    own_names = _names_in_handles(borrowers)
    posts = {}
    for label, chances in odds.items():
        rows = [row for row in borrowers if row["user_type"] == label]
        drawn = random.choice(len(lenders), len(rows), p=chances / chances.sum())
        for row, place in zip(rows, drawn, strict=True):
            lender = lenders[place]
            row["group"] = lender["group"]
            posts[place] = row["text"]
            if BOT_POST in (row["text"] or "") or random.random() > LENT:
                continue
            row |= {key: lender[key] for key in ("follower_count", "following_count")}
            # A name often repeats the handle, and must not then count as a second witness.
            row["name"] = own_names.get(row["handle"]) or lender["name"]
            if row["name"] and label in TITLES and random.random() < TITLED:
                row["name"] = f"{random.choice(TITLES[label])} {row['name']}"
    for place, text in posts.items():
        if BOT_POST not in (text or "") and random.random() < LENT:
            lenders[place]["text"] = text


def _names_in_handles(rows: list[Row]) -> dict[str, str]:
    """The name that a handle such as "SarahJones92" or "city_news" spells out."""
    spelled = [
        {"name": " ".join(re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", row["handle"])).title()}
        for row in rows
    ]
    features = _name_features(spelled)
    telling = (features["name_person_like"] > 1) | (features["name_firm"] > 0)
    return {
        row["handle"]: name["name"]
        for row, name, tells in zip(rows, spelled, telling, strict=True)
        if tells
    }


def _name_features(rows: list[Row]) -> dict[str, np.ndarray]:
    extractor = extractors_of(load_recipe("fast"))["names"]
    values = Features({"names": extractor}).extract("names", as_accounts(rows))
    return dict(zip(extractor.output.columns, np.nan_to_num(values).astype(float).T, strict=True))
