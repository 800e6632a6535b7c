"""Finding the files that ship with the package, and writing results whole or not at all."""

import glob
import logging
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from userkind.errors import UserkindError, listing

PathLike = str | os.PathLike[str]
# Not Excel's ~$ lock files, nor the _SUCCESS and _metadata beside a Parquet table's parts.
_DATA = re.compile(
    r"(?i)^(?!~\$|_).*\.(csv|tsv|json|jsonl|ndjson|parquet|xlsx?|ods|gz|bz2|xz|zst|zip)$"
)
# With a second code page of one byte a letter, a Western file could be taken for it: "cafй".
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp932", "cp949", "gb18030", "big5"),
)


def shipped(name: str) -> Path:
    """A file by its path in the project: the checkout's own, or an installed wheel's copy."""
    package = Path(__file__).parent
    return (package.parents[1] if package.parent.name == "core" else package / "_data") / name


def expanded(path: PathLike) -> list[PathLike]:
    """The data files in a folder and below it, or those that a pattern finds, by name."""
    if os.path.isdir(path):  # noqa: PTH112
        pattern = os.path.join(glob.escape(os.fspath(path)), "**", "*")  # noqa: PTH118
    elif _is_pattern(path):
        pattern = os.fspath(path)
    else:
        return [path]
    names = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207, for it leaves out hidden ones
    files = [name for name in names if Path(name).is_file()]
    named = [name for name in files if _is_pattern(path) or _DATA.search(Path(name).name)]
    found: list[PathLike] = [name for name in named if Path(name).stat().st_size]
    if not found:
        raise UserkindError(f'"{path}" holds no data file. Name the files to read.')
    for why, others in (
        ("by their names", {*files} - {*named}),
        ("being empty", {*named} - {*map(str, found)}),
    ):
        if others:
            logging.getLogger("userkind").warning(
                "Not read, %s: %s.", why, listing(sorted(others), 5)
            )
    return found


def _is_pattern(path: PathLike) -> bool:
    return bool(re.search(r"[*?\[]", os.fspath(path))) and not os.path.lexists(path)


def encoding_of(content: bytes) -> str | None:
    """Of those that spreadsheets and editors save in. None if it is not text."""
    import chardet

    return chardet.detect(
        content,
        max_bytes=len(content) or 1,
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
    )["encoding"]


def check_output(target: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that is one of the inputs or holds one."""
    resolved = Path(target).resolve()
    for source in map(Path, inputs):
        is_inside = source.is_dir() and resolved.is_relative_to(source.resolve())
        # A * stands for any folders here, which errs on the safe side.
        is_matched = _is_pattern(source) and fnmatch(
            str(resolved), str(source.resolve()).replace("**/", "*")
        )
        if (is_inside and _DATA.search(resolved.name)) or is_matched:
            raise UserkindError(
                f"{target} would be one of the inputs in {source}. Choose another place."
            )
        if not (resolved.exists() and source.exists()):
            continue
        if resolved.samefile(source) or resolved in source.resolve().parents:
            raise UserkindError(f"Writing {target} would replace {source}. Choose another name.")


@contextmanager
def written_whole(target: PathLike) -> Iterator[Path]:
    """Give a path beside `target` to write a file or a folder at, and move it in on success."""
    final = Path(target).resolve()
    draft = final.with_name(f".{secrets.token_hex(4)}.{final.name}")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if draft.is_file():  # or a power cut could leave an empty file in the old one's place
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        if final.exists():
            shutil.copymode(final, draft)
        if draft.is_dir() and final.is_dir():
            _swap_folders(draft, final)
        else:
            draft.replace(final)
    except OSError as error:  # its own message would name the draft
        raise UserkindError(f"Cannot write {target}: {error.strerror or error}.") from error
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        elif draft.exists():
            draft.unlink()


def _swap_folders(draft: Path, final: Path) -> None:
    # No system renames a folder over a full one, so the old one steps aside first.
    old = draft.with_name(f"{draft.name}.old")
    try:
        final.rename(old)
        draft.rename(final)
    finally:  # Ctrl-C may come just after either step
        if not final.exists():
            old.rename(final)
        shutil.rmtree(old, ignore_errors=True)
