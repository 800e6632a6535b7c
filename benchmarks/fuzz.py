"""Feed a parser mutated files: `python benchmarks/fuzz.py TARGET SECONDS [libFuzzer's options]`.

It fails on any exception but UserkindError, on a crash, and on an input that takes too long or too
much memory. That input is left in the current folder. Give its path as an option to run it alone.
"""

import gzip
import hashlib
import json
import logging
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import atheris

with atheris.instrument_imports(include=["userkind", "userkind_liwc", "userkind_bilstm"]):
    import userkind
    import userkind.readers.json_records
    import userkind.readers.scanning
    from userkind.exporting import export
    from userkind.inference import Model
    from userkind.labelling.templates import init
    from userkind.plugin import Context
    from userkind.readers.campaign_file import campaign_of
    from userkind.readers.edges import read_edges
    from userkind.registry import load_recipe
    from userkind_bilstm.vector_files import read_vectors
    from userkind_liwc import Liwc

ROOT = Path(__file__).parents[1]
LIMITS = ["-timeout=25", "-rss_limit_mb=3072", "-max_len=32768"]
NEXT = b"\n==next==\n"  # between a folder's names and contents
ROWS = [
    {"handle": f"u{n}", "description": "I row, sort of :)" * (n % 2), "follower_count": 9**n}
    | {"text": f"Fine print, @u{n // 2}", "role": "ab"[n % 2]}
    for n in range(12)
]
DICTIONARY = (
    "%\n1\tperson (People)\n\t2\tself\n3 wishing\n%\ni\t2\nrow*\t1 3\nsort of\t3\n:)\t1\n"
    "fine\t<print>1/3\ndig\t(02 3)1/3\n(wishing) fancy*\t3\n(would not) fancy 1\n"
)
EDGES = ['Source,Target,Weight\n@Ann,\'12,2\nx.com/bo,"cy, di",1\n', "# two\n1 2 {}\n2 3 {}\n"]
RECIPE = """[recipes.mine]
extends = "fast"
head = { use = "logistic" }
extractors.names = false
extractors.bio = { use = "liwc", logs = true }
modalities.text = ["bio"]
parents.people = ["a", "b"]
training.seed = 1
"""


def accounts(path: Path) -> None:
    """Half the inputs are cut into blocks, as a large file is."""
    if path.stat().st_size % 2:
        userkind.read(path)
        return
    with (
        patch("userkind.readers.source.STEP", 600),
        patch("userkind.readers.blocks.BYTES", 600),
        patch("userkind.readers.delimited._SMALL", 0),
    ):
        userkind.read(path)


def dictionary(path: Path) -> None:
    liwc = Liwc(Liwc.Options(), Context(assets={"liwc": path.read_bytes()}))
    liwc.transform([liwc.Input(description="I would not fancy rowing, sort of :) fine print dig")])


def vectors(path: Path) -> None:
    is_packed = path.read_bytes().startswith(gzip.compress(b"")[:2])
    read_vectors(path.replace(path.with_suffix(".gz")) if is_packed else path)


def vector_seeds(scratch: Path) -> list[bytes]:
    from gensim.models import FastText
    from gensim.models.fasttext import save_facebook_model

    words = FastText([["row", "café"]], vector_size=2, min_count=1, bucket=4, workers=1)
    save_facebook_model(words, str(scratch / "fasttext"))
    words.wv.save_word2vec_format(str(scratch / "binary"), binary=True)
    words.wv.save_word2vec_format(str(scratch / "text"))
    words.wv.save_word2vec_format(str(scratch / "glove"), write_header=False)
    files = [file.read_bytes() for file in scratch.iterdir()]
    return [*files, gzip.compress(files[0])]


def toml(path: Path) -> None:
    with suppress(userkind.UserkindError):
        campaign_of(path).chosen()
    load_recipe(path)


def toml_seeds(scratch: Path) -> list[bytes]:
    init("keto", scratch / "keto.toml")
    return [(scratch / "keto.toml").read_bytes(), RECIPE.encode(), b"[recipes.a]\nextends='yun'"]


def model(path: Path) -> None:
    """An exported file, or a folder's files in a row. Its checksums are made to fit."""
    graph, *others = path.read_bytes().split(NEXT)
    if not others:
        return use(userkind.load(path))
    files = {"model.onnx": graph} | {
        f"extractors/net/{name}.npy": content
        for name, content in zip(("members", "names", "own", "vectors"), others[1:], strict=False)
    }
    manifest = others[0]
    for name, content in files.items():
        (file := path.with_name("folder") / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        manifest = manifest.replace(f"<{name}>".encode(), digest(content))
    (path.with_name("folder") / "model.json").write_bytes(manifest)
    return use(userkind.load(path.with_name("folder")))


def use(opened: Model) -> None:
    opened.predict(ROWS, min_confidence=0.6).to_polars()


def digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def model_seeds(scratch: Path) -> list[bytes]:
    (recipe := scratch / "recipe.toml").write_text(
        "[recipes.r]\nextractors.net = { use = 'node2vec', method = 'fast', dimensions = 2 }"
    )
    userkind.train(ROWS, "role", recipe=recipe).save(scratch / "with state")
    export(stored := ROOT / "tests/fixtures/models/format-1", scratch / "exported.onnx")
    seeds = [(scratch / "exported.onnx").read_bytes()]
    for folder in stored, scratch / "with state":
        manifest = json.loads((folder / "model.json").read_bytes())
        manifest["checksums"] = {name: f"<{name}>" for name in manifest["checksums"]}
        state = [file.read_bytes() for file in sorted(folder.rglob("*.npy"))]
        graph = (folder / "model.onnx").read_bytes()
        seeds.append(NEXT.join([graph, json.dumps(manifest).encode(), *state]))
    return seeds


def texts(*written: str) -> Callable[[Path], list[bytes]]:
    return lambda _: [text.encode(encoding) for text in written for encoding in ("utf-8", "utf-16")]


def samples(pattern: str) -> Callable[[Path], list[bytes]]:
    folders = ROOT / "examples", ROOT / "tests/fixtures/collectors"
    return lambda _: [file.read_bytes() for folder in folders for file in folder.glob(pattern)]


# What reads a file, and what makes the seeds in a scratch folder.
TARGETS: dict[str, tuple[Callable[[Path], object], Callable[[Path], list[bytes]]]] = {
    "csv": (accounts, samples("*.csv")),
    "json": (accounts, samples("*.*json*")),
    "dictionary": (dictionary, texts(DICTIONARY)),
    "vectors": (vectors, vector_seeds),
    "edges": (read_edges, texts(*EDGES)),
    "toml": (toml, toml_seeds),
    "model": (model, model_seeds),
}


def main(target: str, seconds: str, *options: str) -> None:
    read, seeds = TARGETS[target]
    logging.disable()
    with tempfile.TemporaryDirectory(prefix="fuzz-") as home:
        (corpus := Path(home, "corpus")).mkdir()
        for number, seed in enumerate(seeds(Path(tempfile.mkdtemp(dir=home)))):
            (corpus / str(number)).write_bytes(seed)

        def attempt(content: bytes) -> None:
            (file := Path(home, "input")).write_bytes(content)
            with suppress(userkind.UserkindError):
                read(file)

        inputs = [] if any(Path(option).is_file() for option in options) else [str(corpus)]
        limits = [*LIMITS, f"-max_total_time={seconds}", "-print_final_stats=1"]
        atheris.Setup([sys.argv[0], *limits, *options, *inputs], attempt)
        atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nThe targets are: {', '.join(TARGETS)}.")
    main(*sys.argv[1:])
