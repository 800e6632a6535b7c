"""Made-up labelled accounts, whose types can be told from their words and counts."""

import random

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
