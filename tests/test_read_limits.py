"""Files of accounts past a stated limit are refused, with little memory to do it in."""

import gzip
import json
import resource

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import userkind

PAST_A_LIMIT = {
    "over 5,000 columns": lambda: b"handle" + b",x" * 6000,
    "has over 5,000 columns": lambda: "\n".join(json.dumps({f"k{n}": 1}) for n in range(60_000)),
    "too few fields in common": lambda: "\n".join(f'{{"k{n // 9}":1}}' for n in range(40_000)),
    "quotation marks": lambda: "handle,bio\n" + 'a","c\n' * 50_000,
    "a row of over 64 MiB": lambda: gzip.compress(b"handle\n" + b"a" * 120_000_000, 1),
    "too many posts": lambda: 'handle,posts\na,"[' + "'b'," * 2_600_000 + ']"',
    "nested too deeply": lambda: '{"a":' * 200_000,
    "1,000 times its size": lambda: pl.select(handle=pl.repeat("a" * 100_000, 50_000)),
}


@pytest.mark.parametrize("message", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_under_a_cap_on_memory(tmp_path, cli, message):
    content, path = PAST_A_LIMIT[message](), tmp_path / "input"
    if isinstance(content, pl.DataFrame):
        content.write_parquet(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    cap = 3 << 30
    done = cli(
        "inspect", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    )
    assert done.returncode == 1
    assert message in done.stderr


def test_one_huge_cell_costs_only_its_row(tmp_path):
    (path := tmp_path / "a.csv").write_text(f'handle,bio\nann,"{"x" * 17_000_000}"\nbo,poet\n')
    data = userkind.read(path)
    assert data.values("handle") == ["bo"]
    assert "line 2: the row is over 16 million characters" in data.files[0].problems[0]


@given(
    st.lists(st.sampled_from(["a", " ", ",", '"', '""', "\n", "\r\n", "\r", "é", "\0", "\ufeff"]))
)
def test_the_fast_parser_reads_as_the_careful_one_does(tmp_path_factory, letters):
    path = tmp_path_factory.mktemp("either") / "a.csv"
    text = "".join(letters)
    quoted = text.replace('"', '""')
    for rows in (f'x,"{quoted}"\r\n"{quoted}",y\nz,', f"x,y\n{text},z\n"):
        path.write_bytes(f"A title\nname,bio\nann,poet\n{rows}".encode())
        found = []
        for small in (0, 1 << 30):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("userkind.readers.delimited._SMALL", small)
                try:
                    data = userkind.read(path)
                    found.append((data.to_polars().rows(), data.files[0].problems))
                except userkind.UserkindError as error:
                    found.append(str(error))
        assert found[0] == found[1]
