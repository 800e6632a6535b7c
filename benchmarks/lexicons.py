"""Prints the `liwc` plugin's speed beside the liwc package's: python benchmarks/lexicons.py DATA

The texts are CrowdFlower's bios and posts, and the dictionary is lexicons/mfd2.0.dic.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import liwc
import numpy as np
import workload
from tables import table
from timing import batch_seconds

from userkind.inference.runner import CHUNK
from userkind.plugin import Context
from userkind_liwc import Liwc


def main(data: Path) -> None:
    file = data / "lexicons/mfd2.0.dic"
    accounts = workload.crowdflower(data)
    texts = [*accounts["description"].drop_nulls(), *accounts["text"].drop_nulls()]
    categories_of, _ = liwc.load_token_parser(file)
    plugin = Liwc(Liwc.Options(), Context(assets={"liwc": file.read_bytes()}))

    def package(texts: list[str]) -> list[Counter[str]]:
        words = (re.findall(r"\w+", text.lower()) for text in texts)
        return [Counter(name for word in own for name in categories_of(word)) for own in words]

    def in_chunks(rows: list[Any]) -> list[np.ndarray]:
        return [plugin.transform(rows[at : at + CHUNK]) for at in range(0, len(rows), CHUNK)]

    rows = [plugin.Input(description=text) for text in texts]
    ours, theirs = (len(texts) / batch_seconds(*c) for c in ((in_chunks, rows), (package, texts)))
    line = ["Texts/s", f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}"]
    print(table(("", "userkind", "liwc package", "Ratio"), [line]))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
