"""The engine for large inputs. Parts lie in a folder, so a run can go on from those it finished."""

import hashlib
import pickle
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from userkind.errors import UserkindError
from userkind.parts import storage
from userkind.parts.engine import KEY, TO, Engine, Frames, Given, Part, Work, held, part_of
from userkind.parts.workers import Workers

T = TypeVar("T")

FAN = 64  # files that one task writes; more parts than this are reached in rounds
_NO_ROWS = "none.arrow"
_ASKER = "\0asker"
_loading = threading.Lock()


@dataclass(frozen=True)
class Workplace(Engine):
    folder: Path
    workers: Workers

    def under(self, *settings: object) -> "Workplace":
        return replace(self, folder=self.folder / digest(*settings))

    def here(self) -> "Workplace":
        return replace(self, workers=self.workers.here())

    def shared(self, value: T) -> Part[T]:
        content = pickle.dumps(value)
        path = self.folder / hashlib.sha256(content).hexdigest()
        storage.put(path, content)
        return _Shared(path, value)

    def run(self, label: str, tasks: Mapping[str, Callable[[], None]]) -> None:
        """Run those of a step's tasks that no run has finished."""
        marks = self.folder / "done" / label
        if not (marks / "all").exists():
            self.workers.run(label, {marks / name: task for name, task in tasks.items()})
            storage.put(marks / "all", b"")

    def several(
        self, label: str, work: Callable[..., Sequence[pl.DataFrame]], *given: Given
    ) -> list[Frames]:
        home = self.folder / label
        tasks = {
            str(n): partial(_keep, home / str(n), work, parts)
            for n, parts in enumerate(zip(*given, strict=True))
        }
        self.run(label, tasks)
        tables = sorted(path.name for path in (home / "0").glob("*.arrow"))
        return [[partial(storage.load, home / n / table) for n in tasks] for table in tables]

    def shuffled(self, label: str, work: Work, parts: int, *given: Given) -> Frames:
        span = next(FAN**rounds for rounds in count() if FAN ** (rounds + 1) >= parts)
        sources = [partial(_worked, work, own) for own in zip(*given, strict=True)]
        before = None
        while True:  # each round splits runs of `span * FAN` parts into runs of `span`
            step = label if span == 1 else f"{label} ({span})"
            home = self.folder / step
            tasks = {str(n): partial(_scatter, home, n, span, s) for n, s in enumerate(sources)}
            self.run(step, tasks)
            if before:
                self.forget(before)
            if span == 1:
                return [partial(_gather, home, part) for part in range(parts)]
            runs = [_fragments(home, run) for run in range(-(-parts // span))]
            sources = [
                partial(storage.stack, [home / _NO_ROWS, *files[start : start + FAN]])
                for files in runs
                for start in range(0, len(files) or 1, FAN)
            ]
            span, before = span // FAN, step

    def look_up(self, label: str, asked: Frames, told: Frames) -> Frames:
        parts = len(asked)
        askers = list(map(held, range(parts)))
        questions = self.shuffled(f"{label} (asked)", partial(_asking, parts), parts, asked, askers)
        facts = self.shuffled(f"{label} (told)", partial(_telling, parts), parts, told)
        answers = self.shuffled(label, _answering, parts, questions, facts)
        self.forget(f"{label} (asked)")
        self.forget(f"{label} (told)")
        return answers

    def forget(self, label: str) -> None:
        shutil.rmtree(self.folder / label, ignore_errors=True)


def digest(*settings: object) -> str:
    return hashlib.sha256(repr(settings).encode(errors="replace")).hexdigest()[:24]


def _worked(work: Callable[..., T], parts: Sequence[Part[Any]]) -> T:
    return work(*(part() for part in parts))


def _keep(home: Path, work: Callable[..., Sequence[pl.DataFrame]], parts: Given) -> None:
    for number, frame in enumerate(_worked(work, parts)):
        storage.put(home / f"{number}.arrow", frame)


def _scatter(home: Path, task: int, span: int, source: Part[pl.DataFrame]) -> None:
    frame = storage.slim(source()).rechunk()
    if not task:
        storage.put(home / _NO_ROWS, frame.clear())
    for (run,), rows in frame.group_by(pl.col(TO).alias("\0run") // span):
        storage.put(home / str(run) / f"{task:09}.arrow", rows.drop("\0run", strict=False))


def _fragments(home: Path, run: int) -> list[Path]:
    return sorted((home / str(run)).glob("*.arrow"))


def _gather(home: Path, part: int) -> pl.DataFrame:
    return storage.load(home / _NO_ROWS, *_fragments(home, part)).drop(TO)


def _asking(parts: int, asked: pl.DataFrame, asker: int) -> pl.DataFrame:
    keys = asked.select(pl.col(KEY).drop_nulls().unique())
    return keys.with_columns(part_of(pl.col(KEY), parts), pl.lit(asker, pl.Int64).alias(_ASKER))


def _telling(parts: int, told: pl.DataFrame) -> pl.DataFrame:
    return told.drop_nulls(KEY).with_columns(part_of(pl.col(KEY), parts))


def _answering(questions: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    return facts.join(questions, on=KEY, maintain_order="left").rename({_ASKER: TO})


@dataclass(frozen=True)
class _Shared:
    """It goes to another process as the name of its file."""

    path: Path
    value: Any

    def __call__(self) -> Any:
        return self.value

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (_load_shared, self.path)


def _load_shared(path: Path) -> Any:
    with _loading:
        return _unpickled(path)


@lru_cache(maxsize=2)
def _unpickled(path: Path) -> Any:
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != path.name:  # a pickle can run anything
        raise UserkindError(f"{path} was changed during the run. Run it again.")
    return pickle.loads(content)
