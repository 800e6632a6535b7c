"""Prints the `liwc` plugin's speed beside the liwc package's: python benchmarks/lexicons.py DATA

The texts are CrowdFlower's bios and posts, and the dictionary is lexicons/mfd2.0.dic.
"""

import re
import sys
from collections import Counter
from pathlib import Path

import liwc
import workload
from tables import table
from timing import batch_seconds

from userkind.plugin import Context
from userkind_liwc import Liwc


def main(data: Path) -> None:
    file = data / "lexicons/mfd2.0.dic"
    accounts = workload.crowdflower(data)
    texts = [*accounts["description"].drop_nulls(), *accounts["text"].drop_nulls()]
    categories_of, _ = liwc.load_token_parser(file)
    plugin = Liwc(Liwc.Options(), Context(assets={"liwc": file.read_bytes()}))

    def split(texts: list[str]) -> list[list[str]]:
        return [re.findall(r"\w+", text.lower()) for text in texts]

    def package(words: list[list[str]]) -> list[Counter[str]]:
        return [Counter(name for word in own for name in categories_of(word)) for own in words]

    rows = [plugin.Input(description=text) for text in texts]
    cases = {
        "Words to counts": [(work, split(texts)) for work in (plugin.dictionary.count, package)],
        "Text to all outputs": [(plugin.transform, rows), (lambda t: package(split(t)), texts)],
    }
    lines = []
    for name, pair in cases.items():
        ours, theirs = (len(texts) / batch_seconds(work, batch) for work, batch in pair)
        lines.append([name, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}"])
    print(table(("Texts/s", "userkind", "liwc package", "Ratio"), lines))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
