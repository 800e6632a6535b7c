"""Made-up labelled accounts, whose types can be told from their words and counts."""

import io
import random

from PIL import Image, ImageDraw

WORDS = {
    "practitioner": "breathe morning practice mat sunrise stretch journey grateful balance",
    "promotional": "sale discount shop order shipping coupon studio booking offer",
    "other": "football weather traffic movies gaming coffee music politics cats",
    "female": "mother sister wife daughter aunt grandma queen girl",
    "male": "father brother husband son uncle grandpa king boy",
    "organization": "company official customers services store team our charity",
}
ROLES = ("practitioner", "promotional", "other")
FILLER = "the a today new love about with from always some very really".split()  # noqa: SIM905

# A recipe that trains in a moment.
QUICK = {"head": "logistic", "training.inner_folds": 3} | {
    f"extractors.{name}": False
    for name in ("names", "handle_ngrams", "name_ngrams", "name_words", "bio_words", "post_words")
}


def accounts(count, classes=ROLES, seed=0, column="role"):
    draw = random.Random(seed)

    def words(label):
        return " ".join(draw.sample([*draw.sample(WORDS[label].split(), 2), *FILLER[:6]], 8))

    return [
        {
            "handle": f"u{draw.getrandbits(32):x}",
            "description": words(label),
            "text": words(label),
            "follower_count": draw.randrange(10, 900) * (20 if label == "promotional" else 1),
            column: label,
            "fold": place // len(classes) % 3,
        }
        for place in range(count)
        for label in [classes[place % len(classes)]]
    ]


COLOURS = dict(zip(WORDS, ("red", "green", "blue") * 2, strict=True))


def picture(label, seed):
    """Blots of many colours, with a large one in the colour of the class."""
    draw = random.Random(seed)
    canvas = Image.new("RGB", (96, 80), "grey")
    for size, colour in [
        *((20, tuple(draw.randbytes(3))) for _ in range(12)),
        (50, COLOURS[label]),
    ]:
        x, y = draw.randrange(96 - size), draw.randrange(80 - size)
        ImageDraw.Draw(canvas).ellipse((x, y, x + size, y + size), colour)
    return canvas


def saved(image, kind="PNG", **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def with_pictures(rows, seed=0, column="role"):
    return [
        {**row, "image": saved(picture(row[column], f"{seed} {n}"))} for n, row in enumerate(rows)
    ]


def only(plugin, **options):
    """The settings for a recipe with this one extractor, called `net`."""
    others = ("metadata", "bio_ngrams", "post_ngrams")
    own = {"extractors.net": {"use": plugin, **options}, "rules.stated": False}
    return QUICK | {f"extractors.{name}": False for name in others} | own


# `yun` with networks that train in a moment.
SMALL_YUN = {
    "head": {"hidden": [24, 12], "epochs": 8, "learning_rate": 0.02, "averaging": 0.5},
    **{f"extractors.{n}": {"units": 8, "dimensions": 12} for n in ("location", "network")},
    **{
        f"extractors.{name}": {"units": 8, "attention": 6, "dimensions": 12, "piece": 16}
        for name in ("description", "posts")
    },
}
MOTIVES = {"health": "fitness strength posture", "spirit": "chakra mantra meditation"}


def with_timelines(count, seed=0, classes=ROLES):
    """Accounts whose `role` shows in their bios and in whom they mention, and `motive` in posts."""
    draw = random.Random(seed)

    def post(role, motive):
        words = [draw.choice(MOTIVES[motive].split()), *draw.sample(WORDS["female"].split(), 4)]
        mention = f"@{role}_hub{draw.randrange(5)}"
        return f"RT {mention}: hello" if draw.random() < 0.2 else f"{' '.join(words)} {mention}"

    return [
        {key: row[key] for key in ("handle", "description", "role", "fold", "follower_count")}
        | {"posts": [post(row["role"], motive) for _ in range(draw.randrange(4, 12))]}
        | {"location": draw.choice(["Paris, France", "New York", "York"]), "motive": motive}
        for row in accounts(count, classes, seed)
        for motive in [draw.choice(list(MOTIVES))]
    ]


def yun_with(*kept, **more):
    """The settings for a small `yun` with these extractors alone."""
    bags = ("post_terms", "mention_terms", "bio_ngrams", "handle_ngrams")
    every = ("description", "location", "posts", "network", *bags)
    left_out = {f"extractors.{name}": False for name in every if name not in kept}
    return SMALL_YUN | left_out | {key.replace("__", "."): value for key, value in more.items()}
