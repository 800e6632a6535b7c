"""The default model's training rows: two data sets, each lent the fields that it lacks.

CrowdFlower has gender and posts, but no display names or follower counts. Humanizr has those, but
no gender and no posts. Left so, a field's presence would tell which set a row is from, and nothing
would teach what a display name says about gender.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import userkind
from userkind.fields import COUNT_FIELDS
from userkind.in_memory import as_accounts
from userkind.registry import load_recipe
from userkind.training.features import Features
from userkind.training.kit import extractors_of
from userkind.training.thinning import with_thinned_copies

Row = dict[str, Any]

FIELDS = ("handle", "name", "description", "text", *COUNT_FIELDS)
BOT_POST = "Get Weather Updates from The Weather Channel"
BOT_WEIGHT = 0.2  # these are a sixth of CrowdFlower's organizations, and have people's handles
# Humanizr's profiles were collected years after its labels. A firm's account that bears a plain
# personal name has mostly become that person's since.
RENAMED_WEIGHT = 0.2
ORGANIZATIONS = 0.28  # the share that both sets are weighted to

COPIES = 2
# The rows come with their thinned copies, so the experts see each text about twice.
SETTINGS = {"training.thinned_copies": 0, "training.sparse_c": 1.5}

# Shares of the rows.
LENT = 0.55
TITLED = 0.05
CAMPAIGNING = 0.15
FAMOUS = 0.1
PUBLIC_FIGURES = 0.08
FOUNDERS = 0.03

TITLES = ["Dr.", "Dr", "Prof.", "Rev.", "Coach", "Mayor", "Judge", "Senator", "Cllr"]
FIRMS = ["Inc", "LLC", "Ltd", "& Sons", "& Co.", "Foundation", "Bakery", "Realty", "School"]
FIRMS += ["Police", "Times", "Council", "Hotel", "Party", "Library"]
GENDERED_TITLES = {"female": ["Mrs.", "Ms.", "Miss"], "male": ["Mr.", "Mr", "Sir"]}


def training_rows(data: Path, folds: set[int], seed: int = 0) -> list[Row]:
    """Rows with `user_type`, a `weight`, and a `group` for those that may share a name."""
    random = np.random.default_rng(seed)
    crowdflower = _rows(data / "crowdflower/accounts.csv.gz", "user_type", folds)
    humanizr = _rows(data / "humanizr/accounts.csv.gz", "label", folds)
    for row in crowdflower:
        row |= {key: _without_garble(row[key]) for key in ("description", "text")}
        row["weight"] *= BOT_WEIGHT if _is_bot(row) else 1
    for row, personal in zip(humanizr, _has_personal_name(humanizr), strict=True):
        row["weight"] *= RENAMED_WEIGHT if personal and _is_firm(row) else 1
    for rows in (crowdflower, humanizr):
        _weigh_organizations(rows)
    _lend(crowdflower, humanizr, random)
    rows = [*crowdflower, *humanizr]
    firms = [row for row in rows if _is_firm(row) and not _is_bot(row)]
    _give_campaign_posts(rows, firms, random)
    rows += _namesakes(rows, firms, random)
    for row in rows:
        # Both sets hold few well-known people, so a large following would pass for a firm's.
        if row["follower_count"] and random.random() < FAMOUS:
            row["follower_count"] *= 10 ** random.uniform(0.5, 3)
    return list(_with_thinned_copies(rows, seed))


def _rows(file: Path, label: str, folds: set[int]) -> list[Row]:
    table = userkind.read(file).to_polars().select(*FIELDS, "fold", user_type=label)
    return [
        {**row, "weight": 1.0, "group": row["handle"]}
        for row in table.iter_rows(named=True)
        if int(row["fold"]) in folds
    ]


def _is_firm(row: Row) -> bool:
    return row["user_type"] == "organization"


def _is_bot(row: Row) -> bool:
    return BOT_POST in (row["text"] or "")


def _without_garble(text: str | None) -> str | None:
    """CrowdFlower's emoji and other scripts were mangled past repair, so they are dropped."""
    return re.sub(r"_*[^\x00-\x7f](?:_|[^\x00-\x7f])*", " ", text or "").strip() or None


def _weigh_organizations(rows: list[Row]) -> None:
    firms = list(filter(_is_firm, rows))
    theirs, total = (sum(row["weight"] for row in some) for some in (firms, rows))
    for row in firms:
        row["weight"] *= ORGANIZATIONS / (1 - ORGANIZATIONS) * (total - theirs) / theirs


def _lend(borrowers: list[Row], lenders: list[Row], random: np.random.Generator) -> None:
    """Pair each CrowdFlower row with a Humanizr row that fits its label, and swap fields."""
    female = (1 + _name_features(lenders)["name_lean"]) / 2
    is_firm = np.array(list(map(_is_firm, lenders)))
    # Drawn in proportion to how female or male it is, a name keeps its true odds.
    weights = np.array([row["weight"] for row in lenders])
    odds = {
        "organization": is_firm * weights,
        "female": female * ~is_firm,
        "male": (1 - female) * ~is_firm,
    }
    own_names = _names_in_handles(borrowers)
    posts = {}
    for label, chances in odds.items():
        rows = [row for row in borrowers if row["user_type"] == label and not _is_bot(row)]
        drawn = random.choice(len(lenders), len(rows), p=chances / chances.sum())
        for row, place in zip(rows, drawn, strict=True):
            lender = lenders[place]
            row["group"] = lender["group"]
            posts[place] = row["text"]
            if random.random() > LENT:
                continue
            row |= {key: lender[key] for key in ("follower_count", "following_count")}
            # A name often repeats the handle, and must not then count as a second witness.
            row["name"] = own_names.get(row["handle"]) or lender["name"]
            if row["name"] and not _is_firm(row) and random.random() < TITLED:
                row["name"] = f"{random.choice(TITLES + GENDERED_TITLES[label])} {row['name']}"
    for place, text in posts.items():
        lenders[place]["text"] = text if random.random() < LENT else None


def _give_campaign_posts(rows: list[Row], firms: list[Row], random: np.random.Generator) -> None:
    """In a campaign, people share links and hashtags much as organizations do."""
    posts = [firm["text"] for firm in firms if firm["text"]]
    for row in rows:
        if row["text"] and not _is_firm(row) and random.random() < CAMPAIGNING:
            row["text"] = posts[random.integers(len(posts))]


def _namesakes(rows: list[Row], firms: list[Row], random: np.random.Generator) -> list[Row]:
    """Two kinds that both sets have few of, with a person's name on an organization's account.

    One is a firm named after its founder. The other is a public figure whose staff do the writing.
    """
    named = (rows[place] for place in np.flatnonzero(_has_personal_name(rows)))
    people = [row for row in named if row["user_type"] in GENDERED_TITLES]
    made = []
    for share, is_person in ((PUBLIC_FIGURES, True), (FOUNDERS, False)):
        for place in random.choice(len(firms), int(share * len(rows))):
            person, row = people[random.integers(len(people))], dict(firms[place])
            name, title = person["name"], random.choice(TITLES)
            forms = [f"{start} {random.choice(FIRMS)}" for start in (name, name.split()[0])]
            if is_person:
                forms = [name, name, name, f"{title} {name}", f"{title} {name.split()[-1]}"]
                row["user_type"] = person["user_type"]
            row["name"] = str(random.choice(forms))
            handle = re.sub(r"\W", "", random.choice([*forms, name]))
            row["handle"] = random.choice([handle, handle, row["handle"]]).item()
            made.append(row | {"needs_name": True})
    return made


def _with_thinned_copies(rows: list[Row], seed: int) -> Iterator[Row]:
    """As training would add them, but for a namesake without the name: its label would be noise."""
    thinned = with_thinned_copies(as_accounts(rows), FIELDS, COPIES, seed)
    for place, values in enumerate(zip(*map(thinned.values, FIELDS), strict=True)):
        row = rows[place % len(rows)] | dict(zip(FIELDS, values, strict=True))
        if row["name"] or "needs_name" not in row:
            yield row | {"weight": row["weight"] / (1 if place < len(rows) else COPIES)}


def _names_in_handles(rows: list[Row]) -> dict[str, str]:
    """The name that a handle such as "SarahJones92" or "city_news" spells out."""
    spelled = [
        {"name": " ".join(re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", row["handle"])).title()}
        for row in rows
    ]
    has = _name_features(spelled)
    telling = (has["name_person_like"] > 1) | (has["name_firm"] > 0)
    return {rows[n]["handle"]: spelled[n]["name"] for n in np.flatnonzero(telling)}


def _has_personal_name(rows: list[Row]) -> np.ndarray:
    """Which rows are called by a given name and a surname, and nothing more."""
    has = _name_features(rows)
    return (has["name_person_like"] > 1) & (has["name_two_words"] > has["name_title"])


def _name_features(rows: list[Row]) -> dict[str, np.ndarray]:
    extractor = extractors_of(load_recipe("fast"))["names"]
    values = Features({"names": extractor}).extract("names", as_accounts(rows))
    return dict(zip(extractor.output.columns, np.nan_to_num(values).astype(float).T, strict=True))
