"""Files beyond a stated limit are refused at once, and within a cap on memory."""

import gzip
import json
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import userkind
from userkind import UserkindError
from userkind.plugin import Context
from userkind.readers.campaign_file import campaign_of
from userkind.registry import load_recipe
from userkind_bilstm.vector_files import read_vectors
from userkind_liwc import Liwc

STORED = Path(__file__).parent / "fixtures/models/format-1"
HEADER = "%\n1\tglad\n%\n"
CAPPED = """
import resource, sys
from pathlib import Path
import userkind
from userkind.assets import read_assets
from userkind.readers.edges import read_edges as edges
from userkind.registry import load_recipe as recipe
from userkind_bilstm.vector_files import read_vectors as vectors
from userkind_image.pictures import pixels

model, asset = userkind.load, lambda path: read_assets({"liwc": path}, ["liwc"])
framed = lambda path: pixels(path.read_bytes(), 100_000, 1, "bilinear")
edges(Path("sound.csv"))  # the libraries' threads take their share first
used = int(Path("/proc/self/status").read_text().split("VmData:")[1].split()[0]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + (300 << 20),) * 2)
for name in sys.argv[1:]:
    try:
        print(globals()[name.partition("-")[0]](Path(name)))
    except userkind.UserkindError as error:
        print(error)
"""


def hollow(path, size):
    with path.open("wb") as file:
        file.truncate(size)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_bombs_are_refused_under_a_cap_on_memory(tmp_path):
    names = ";".join(map(str, range(10_000)))
    bombs = {
        "recipe-key": (b"a." * 100_000 + b"a = 1", "nested more than 32"),
        "recipe-large": (1 << 30, "over 1 MiB"),
        "asset-large": (2 << 30, "over 1,024 MiB"),
        "edges-product": (f'source,target\n"{names}","{names}"'.encode(), "10,000,000 edges"),
        "edges-lines.gz": (gzip.compress(b"a b" + b"\n" * (11 << 20)), "10,000,000 edges"),
        "edges-large": (1 << 30, "512 MiB"),
        "vectors-line": (1 << 30, "a line is over"),
        "vectors-wide": (b"500000 999999\na \0\0\0\0", "4,096 numbers"),
        "vectors-spaces.gz": (gzip.compress(b"a 1" + (b" " * 9999 + b"\n") * 2000), "50 times"),
        "model-large.onnx": (3 << 30, "over 2,048 MiB"),
        "model-a/model.onnx": (9 << 30, "over 8 GiB"),
        "model-b/model.json": (1 << 30, "over 16 MiB"),
        "model-c/CARD.md": (1 << 30, "over 16 MiB"),
        "model-d/model.onnx": (1 << 30, "not enough memory"),
        "framed-picture": (b"", "2048 pixels"),
    }
    (tmp_path / "sound.csv").write_text("a,b\n")
    for name, (content, _) in bombs.items():
        if "/" in name:
            shutil.copytree(STORED, (tmp_path / name).parent)
        (hollow if isinstance(content, int) else Path.write_bytes)(tmp_path / name, content)
    command = [sys.executable, "-c", CAPPED, *(name.partition("/")[0] for name in bombs)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    for (_, message), line in zip(bombs.values(), done.stdout.splitlines(), strict=True):
        assert message in line


DICTIONARIES = {
    "is empty": "",
    "over 4 MiB": HEADER + "\n" * (4 << 20),
    "line 4 has over 500 characters": HEADER + "a" * 501,
    "over 1,000 categories": "%\n" + "".join(f"{n} c{n}\n" for n in range(1001)) + "%",
    "over 10 levels": "%\n" + "".join(f"{'  ' * n}{n} c{n}\n" for n in range(11)) + "%",
    "over 100 categories": HEADER + "a\t<b>1\n" * 101,
    "bytes of words": HEADER + "".join(f"{n:0400}\t1\n" for n in range(4000)),
}


@pytest.mark.parametrize("message", DICTIONARIES)
def test_a_dictionary_beyond_a_limit(message):
    with pytest.raises(UserkindError, match=message):
        Liwc(Liwc.Options(), Context(assets={"liwc": DICTIONARIES[message].encode()}))


@pytest.mark.parametrize("read", [campaign_of, load_recipe])
@pytest.mark.parametrize(
    "text",
    ["a=" + "[" * 5000, "a=" + "[" * 40 + "]" * 40, "[" + "'a' . " * 40 + "a]"],
    ids=["open", "lists", "tables"],
)
def test_toml_that_is_nested_too_deep(tmp_path, read, text):
    (path := tmp_path / "deep.toml").write_text(text)
    with pytest.raises(UserkindError, match="nested more than 32"):
        read(path)


def test_a_keyword_is_no_paragraph(tmp_path):
    (path := tmp_path / "campaign.toml").write_text(f"keywords = {json.dumps(['a b ' * 26])}")
    with pytest.raises(UserkindError, match="over 100 characters"):
        userkind.read([{"text": "a"}], campaign=path)


def fasttext(words=1, buckets=1, longest=4):
    settings = struct.pack(
        "<14id", 793712314, 12, 2, 5, 5, 1, 5, 1, 2, 1, buckets, 3, longest, 9, 0
    )
    listed = struct.pack("<3i2q", words, words, 0, 9, -1) + b"pose\0" + struct.pack("<qb", 9, 0)
    return settings + listed + struct.pack("<?2q4f", False, 2, 2, 1, 2, 3, 4)


def test_a_fasttext_file_holds_all_that_it_declares(tmp_path):
    (path := tmp_path / "cc.bin").write_bytes(whole := fasttext())
    assert list(read_vectors(path)) == ["pose"]
    cut = [whole[:end] for end in range(len(whole))]
    for content in (*cut, fasttext(words=9), fasttext(buckets=1 << 30), fasttext(longest=1 << 30)):
        path.write_bytes(content)
        with pytest.raises(UserkindError, match="not a whole"):
            read_vectors(path)
