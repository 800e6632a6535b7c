"""How the labelling stands: its counts, the model's accuracy, and how well the labellers agree."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from sklearn.metrics import cohen_kappa_score

from userkind.errors import listing
from userkind.labelling.desk import Desk
from userkind.readers.summary import counted
from userkind.training.scores import wilson_interval


def standing(desk: Desk, most_conflicts: int) -> list[str]:
    """As lines of text, for the page and the terminal alike."""
    at_random, lines = desk.known(at_random=True), []
    for name in desk.classes:
        answers = desk.answers.by_account(name)
        counts = Counter(answer for own in answers.values() for answer in own.values())
        told = listing(f"{n:,} {answer}" for answer, n in counts.most_common()) if counts else "0"
        lines += [
            f"{name}: answers: {told}.",
            f"{name}: {_accuracy(desk, name, at_random.get(name, {}))}",
        ]
        lines += [f"{name}: {line}" for line in _agreement(answers)]
        conflicts = [(place, own) for place, own in answers.items() if len({*own.values()}) > 1]
        for place, own in conflicts[:most_conflicts]:
            account = desk.data.slice(place, place + 1)
            said = listing(f"{labeller} {answer}" for labeller, answer in own.items())
            who = account.texts("handle")[0] or account.texts("id")[0]
            lines.append(f"{name}: conflict on {who}: {said}.")
        if len(conflicts) > most_conflicts:
            lines.append(f"{name}: {counted(len(conflicts) - most_conflicts, 'more conflict')}.")
    return lines


def _accuracy(desk: Desk, target: str, labels: dict[int, str]) -> str:
    if not labels:
        return "the accuracy is unmeasured until random accounts have answers."
    right = sum(desk.predicted(place)[target] == label for place, label in labels.items())
    low, high = wilson_interval(right, len(labels))
    return (
        f"the model is right on {right / len(labels):.0%} ({low:.0%} to {high:.0%}) of "
        f"{counted(len(labels), 'random account')}."
    )


def _agreement(answers: dict[int, dict[str, str]]) -> Iterator[str]:
    """For each two labellers, with Cohen's kappa: how far beyond chance they agree."""
    for pair in combinations(sorted({name for own in answers.values() for name in own}), 2):
        both = [[own[name] for name in pair] for own in answers.values() if own.keys() >= {*pair}]
        if both:
            first, second = zip(*both, strict=True)
            agreed = sum(a == b for a, b in both) / len(both)
            is_defined = len({*first, *second}) > 1
            kappa = f", kappa {cohen_kappa_score(first, second):.2f}" if is_defined else ""
            shared = counted(len(both), "account")
            yield f"{' and '.join(pair)} agree on {agreed:.0%} of {shared}{kappa}."
