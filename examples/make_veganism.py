"""Writes a made-up campaign: python examples/make_veganism.py FOLDER

veganism.csv has its posts, and truth.csv what each account was made to be.
"""

import csv
import random
import sys
from datetime import datetime, timedelta
from pathlib import Path

ACCOUNTS, POSTS = 600, 2400
GIVEN = {
    "female": "Amara Beth Chloe Dana Elena Fatima Grace Hannah Ines Julia Karen Lucy Maya Nora",
    "male": "Adam Ben Carlos David Emeka Frank George Hassan Ivan James Kevin Luis Mark Oliver",
}
SYLLABLES = "bar cor dun fen gal hol kes lan mor nes pen quil ros sel tor ven wick".split()  # noqa: SIM905
FIRMS = {
    "promotional": ["Foods", "Bakery", "Kitchen Co", "Organics", "Store", "Cafe"],
    "other": ["News", "Times", "Research Institute", "Radio", "Foundation"],
}
BIOS = {
    ("practitioner", "female"): ["Mum of two", "Nurse, runner", "Student. she/her", "Cat lady"],
    ("practitioner", "male"): ["Dad and husband", "Cyclist, engineer", "Drummer. he/him"],
    ("promotional", "female"): ["Cookbook author. Book a class", "Nutrition coach, DM for plans"],
    ("promotional", "male"): ["Chef. Order my meal boxes", "Personal trainer, sign up below"],
    ("promotional", "organization"): ["We deliver plant-based meals. Visit our online shop"],
    ("other", "female"): ["Reporter. Views my own", "Wife, farmer, tea drinker"],
    ("other", "male"): ["Football, politics and barbecue", "Columnist. Father of three"],
    ("other", "organization"): ["The latest news and analysis. Follow us for official updates"],
}
WORDS = {
    "practitioner": ["I went vegan {n} years ago", "Made my own tofu tonight", "Day {n} for me"],
    "promotional": ["{n}0% off this week, order now", "New in stock", "Get our free recipe book"],
    "other": ["A study of {n},000 people on diets", "Why would anyone do this?", "Is it a fad?"],
    "animals": ["no more cruelty to animals #AnimalRights", "cows and pigs deserve to live"],
    "health": ["more energy, lower cholesterol #PlantBased", "plenty of protein #Healthy"],
    "environment": ["fewer emissions for the planet #Climate", "less land, less water"],
    "none": ["#Veganuary", "#Food", "see what you think"],
}


def account(number: int, dice: random.Random) -> dict[str, object]:
    kind = dice.choices(["female", "male", "organization"], [50, 30, 20])[0]
    odds = [0, 60, 40] if kind == "organization" else [65, 12, 23]
    role = dice.choices(["practitioner", "promotional", "other"], odds)[0]
    odds = [5, 5, 5, 85] if role == "other" else [40, 27, 18, 15]
    motivation = dice.choices(["animals", "health", "environment", "none"], odds)[0]
    surname = "".join(dice.sample(SYLLABLES, 3)).title()
    if kind == "organization":
        name = f"{surname} {dice.choice(FIRMS[role])}"
    else:
        name = f"{dice.choice(GIVEN[kind].split())} {surname}"
    return {
        "user_id": 1000 + number,
        "screen_name": f"{name.replace(' ', '')}{number % 97 or ''}",
        "name": name,
        "description": dice.choice(BIOS[role, kind]) if dice.random() < 0.85 else "",
        "followers_count": int(dice.lognormvariate(8 if kind == "organization" else 5.8, 1.3)),
        "truth": {"user_type": kind, "role": role, "motivation": motivation},
    }


def post(number: int, author: dict, other: dict, dice: random.Random) -> dict[str, object]:
    parts = [dice.choice(WORDS[author["truth"][target]]) for target in ("role", "motivation")]
    text = f"{': '.join(parts).format(n=dice.randint(2, 9))} #Vegan"
    forms = ["{0}", "{0} with @{1}", "@{1} {0}", "RT @{1}: #Vegan"]
    form = dice.choices(forms, [45, 20, 15, 20])[0] if number >= ACCOUNTS else forms[0]
    day = min(dice.expovariate(1 / 7), 27) if dice.random() < 0.6 else dice.uniform(0, 28)
    likes = int(author["followers_count"] ** 0.5 * dice.expovariate(3))
    return {
        "tweet_id": 50_000 + number,
        "created_at": f"{datetime(2025, 1, 1) + timedelta(days=day):%Y-%m-%d %H:%M}",
        **{key: value for key, value in author.items() if key != "truth"},
        "text": form.format(text, other["screen_name"]),
        "retweet_count": likes // 5,
        "like_count": likes,
    }


def write(path: Path, rows: list[dict]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def main(folder: Path) -> None:
    dice = random.Random(0)
    accounts = [account(number, dice) for number in range(ACCOUNTS)]
    reach = [one["followers_count"] for one in accounts]
    authors = accounts + dice.choices(accounts, [n**0.4 for n in reach], k=POSTS - ACCOUNTS)
    others = dice.choices(accounts, reach, k=POSTS)
    folder.mkdir(parents=True, exist_ok=True)
    pairs = enumerate(zip(authors, others, strict=True))
    write(folder / "veganism.csv", [post(number, *pair, dice) for number, pair in pairs])
    write(folder / "truth.csv", [{"id": one["user_id"], **one["truth"]} for one in accounts])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
