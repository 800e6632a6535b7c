"""Rebuilds the tables that the `name`, `words` and `liwc` plugins ship with.

pip install -e ".[train]" empath nomquamgender names huggingface_hub "tokenizers<1"
python models/build_tables.py
"""

import gzip
import re
import unicodedata
from importlib.resources import files
from pathlib import Path

import names
import nomquamgender
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from sklearn.decomposition import PCA
from tokenizers import Tokenizer

PLUGINS = Path(__file__).parents[1] / "plugins"
ENCODER = "Xenova/all-MiniLM-L6-v2"  # the ONNX export of sentence-transformers/all-MiniLM-L6-v2
DIMENSIONS = 96


def write_names() -> None:
    """Name, count and female share, for names that several sources have seen often enough."""
    lines = [
        f"{name}\t{float(f'{count:.2g}'):.0f}\t{female:.2f}\n"
        for name, (sources, count, female) in sorted(nomquamgender.dump().items())
        if re.fullmatch("[a-z]{2,12}", name) and count >= 10 and sources >= 2
    ]
    packed = gzip.compress("".join(lines).encode(), mtime=0)
    (PLUGINS / "userkind_name/names.tsv.gz").write_bytes(packed)


def write_vectors() -> None:
    """The encoder's reading of each word on its own, and of each emoji's name."""
    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
    tokenizer.enable_padding()
    session = onnxruntime.InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"))
    texts = {word: word for word in sorted(tokenizer.get_vocab()) if re.fullmatch("[a-z]+", word)}
    for code in (*range(0x2600, 0x27C0), *range(0x1F300, 0x1FB00)):
        if unicodedata.category(chr(code)) == "So":
            texts[chr(code)] = unicodedata.name(chr(code)).lower()
    phrases, parts = list(texts.values()), []
    for start in range(0, len(phrases), 256):
        batch = tokenizer.encode_batch(phrases[start : start + 256])
        ids = np.array([item.ids for item in batch])
        mask = np.array([item.attention_mask for item in batch])
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
        summed = (session.run(None, feed)[0] * mask[..., None]).sum(axis=1)
        parts.append(summed / np.linalg.norm(summed, axis=1, keepdims=True))
    vectors = PCA(DIMENSIONS, random_state=0).fit_transform(np.concatenate(parts))
    np.savez_compressed(
        PLUGINS / "userkind_words/vectors.npz",
        words=np.frombuffer("\n".join(texts).encode(), np.uint8),
        # Steps of a sixth of the typical spread lose no accuracy and compress well.
        vectors=np.round(vectors / vectors.std() * 6).astype(np.int8),
    )


def write_plain_words() -> None:
    """The encoder's English words, less given names and the 19,000 commonest US surnames."""
    surnames = Path(names.FILES["last"]).read_text().lower().splitlines()[:19_000]
    given = gzip.decompress((PLUGINS / "userkind_name/names.tsv.gz").read_bytes()).decode()
    taken = {line.split()[0] for line in surnames}
    taken |= {name for name, count, _ in map(str.split, given.splitlines()) if int(count) >= 300}
    known = np.load(PLUGINS / "userkind_words/vectors.npz")["words"].tobytes().decode().split()
    plain = [word for word in known if re.fullmatch("[a-z]{3,}", word) and word not in taken]
    packed = gzip.compress("\n".join(plain).encode(), mtime=0)
    (PLUGINS / "userkind_name/plain_words.txt.gz").write_bytes(packed)


def write_empath() -> None:
    """Empath's lexicon in LIWC's format. It joins the words of a phrase with underscores."""
    table = (files("empath") / "data/categories.tsv").read_text("utf-8")
    rows = sorted(line.split() for line in table.splitlines())
    codes: dict[str, set[int]] = {}
    for code, (_, *terms) in enumerate(rows, start=1):
        for term in terms:
            codes.setdefault(term.replace("_", " ").lower(), set()).add(code)
    header = [f"{code}\t{name}" for code, (name, *_) in enumerate(rows, start=1)]
    entries = ["\t".join([term, *map(str, sorted(codes[term]))]) for term in sorted(codes)]
    packed = gzip.compress("\n".join(["%", *header, "%", *entries]).encode(), mtime=0)
    (PLUGINS / "userkind_liwc/empath.dic.gz").write_bytes(packed)


if __name__ == "__main__":
    write_names()
    write_vectors()
    write_plain_words()
    write_empath()
