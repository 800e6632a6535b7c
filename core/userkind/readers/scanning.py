"""`read` and `scan`: any mix of files as one set of accounts, in memory or in parts on disk."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from math import ceil
from typing import Any

import polars as pl

from userkind.errors import UserkindError, listing
from userkind.files import PathLike
from userkind.parts import Engine, Frames, held, whole
from userkind.readers import blocks
from userkind.readers.archive import Archive, load_part
from userkind.readers.campaign_file import Campaign
from userkind.readers.dataset import Dataset
from userkind.readers.history import timelines
from userkind.readers.inputs import Input, at_hand, listed
from userkind.readers.joined_labels import labelled
from userkind.readers.layout import Rows
from userkind.readers.narrowing import When
from userkind.readers.numbering import check_doubles, check_numbering
from userkind.readers.one_file import Manner, read_file
from userkind.readers.reading import Reading, announce, filled_in
from userkind.readers.records import ANY, KEPT, numbered
from userkind.readers.sizing import worth_workers
from userkind.readers.sorting import assembled
from userkind.readers.summary import FileSummary

# So that workers have parts to share, however slow a model makes a small input.
_FEWEST_PARTS, _SMALLEST_PART = 8, 250
_EVENLY = 4  # so that neither two workers nor four wait while one does a last part


def read(
    *paths: Any,
    columns: Mapping[str, str] | None = None,
    rows: Rows | None = None,
    labels: Any = None,
    hashtags: Iterable[str] = (),
    since: When = None,
    until: When = None,
    langs: Iterable[str] = (),
    strict: bool = False,
    max_posts: int = 1,
    campaign: Campaign | PathLike | None = None,
) -> Dataset:
    """Read files, folders and patterns, or standard input for `-`, as one set of accounts.

    A frame or a list of dicts is read as a file is, so posts are grouped by their authors.
    `columns` gives the header of each field whose column is not recognised, and `rows` says
    whether a table lists posts or accounts. `labels` are tables whose columns are joined to the
    accounts. `hashtags`, `since`, `until` (inclusive, UTC) and `langs` narrow the posts. A broken
    record is skipped with a warning, unless `strict`. A model takes as many posts as it wants; with
    `max_posts` above 1, each account has a column of that many own `posts` at most, newest first.
    A `campaign` file narrows the posts to its hashtags and keywords, unless `hashtags` are given.
    """
    reading = Reading.of(columns, rows, labels, hashtags, since, until, langs, strict, campaign)
    with ExitStack() as stack:
        inputs = [stack.enter_context(at_hand(given)) for given in listed(paths, reading.labels)]
        if workers := worth_workers(inputs):
            from userkind.parts.setting_up import workplace
            from userkind.readers.intake import taken_in

            with workplace(None, workers) as place:
                runs, files, _ = taken_in(place, inputs, reading.manner)
                records = pl.concat([run() for run in runs], how="diagonal_relaxed")
        else:
            records, files = _read_here(inputs, reading.manner)
    dataset = _archive(Engine(), [held(records)], files, reading, 1).parts[0]()
    if max_posts > 1:
        dataset.columns["posts"] = timelines(dataset.activity, len(dataset), max_posts)
    return dataset


@contextmanager
def scan(
    *paths: Any,
    workers: int | None = None,
    scheduler: Any = None,
    work_dir: PathLike | None = None,
    **options: Any,
) -> Iterator[Archive]:
    """Read as `read` does, with its options, but keep a large input in parts on disk.

    Give the archive to `predict`, `report` or `inspect` inside the `with` block. The parts lie in
    `work_dir`, or else in the cache, and a run that was interrupted goes on from them. `workers`
    starts as many Dask workers on this machine, and `scheduler` is the address of your own cluster,
    or a Dask client.
    """
    if workers is not None and (scheduler is not None or workers < 1):
        raise UserkindError("Give either --workers, of 1 or more, or --scheduler.")
    reading = Reading.of(**options)
    with ExitStack() as stack:
        spool = None
        if work_dir is not None or scheduler is not None:  # where every machine can see it
            from userkind.parts.work_folder import home_of

            spool = home_of(work_dir)
        named = listed(paths, reading.labels)
        inputs = [stack.enter_context(at_hand(given, spool)) for given in named]
        most = worth_workers(inputs)
        if not (most or workers or spool):
            records, files = _read_here(inputs, reading.manner)
            archive = _archive(Engine(), [held(records)], files, reading, 1)
            del records
            yield archive
            return
        from userkind.parts.setting_up import workplace
        from userkind.parts.work_folder import home_of
        from userkind.readers.intake import taken_in

        topic = reading.campaign and (reading.campaign.hashtags, reading.campaign.keywords)
        job = [given.stamp for given in inputs], reading.manner, reading.narrowing, topic
        place = stack.enter_context(workplace(home_of(work_dir), most, job, workers, scheduler))
        runs, files, size = taken_in(place, inputs, reading.manner)
        yield _archive(place, runs, files, reading, _parts(filled_in(files), size))


def scanned(*given: Any, **options: Any) -> AbstractContextManager[Archive]:
    """What `read` or `scan` gave, or else a scan of these."""
    if len(given) == 1 and isinstance(given[0], Dataset | Archive):
        return nullcontext(Archive.of(given[0]))
    return scan(*given, **options)


def _parts(filled: Mapping[str, int], size: int) -> int:
    """How many depends on the input alone, and so the answers do too."""
    records, kept = filled[ANY], sum(name.startswith(KEPT) for name in filled)
    fewest = min(_FEWEST_PARTS, records // _SMALLEST_PART)
    needed = ceil(max(records / (2 * blocks.rows_of(kept)), size / (4 * blocks.BYTES)))
    return max(1, fewest, needed) if needed <= _FEWEST_PARTS else ceil(needed / _EVENLY) * _EVENLY


def _read_here(inputs: Sequence[Input], manner: Manner) -> tuple[pl.DataFrame, list[FileSummary]]:
    frames, files, start = [], [], 0
    for number, given in enumerate(inputs):
        records, summary = read_file(given, manner)
        frames.append(numbered(records, number, start))
        files.append(summary)
        start += len(records)
    return pl.concat(frames, how="diagonal_relaxed"), files


def _archive(
    engine: Engine, records: Frames, files: list[FileSummary], reading: Reading, parts: int
) -> Archive:
    announce(files)
    labels = reading.label_tables()
    everything = [*files, *(summary for _, summary in labels)]
    reading.check_columns(everything)
    narrowing = reading.narrowing_for(files)
    accounts, *others, sizes = assembled(engine, records, filled_in(files), narrowing, parts)
    found, done, again, other = whole(sizes).sum().row(0)
    if tables := [file.path for file in files if not file.readers]:
        check_numbering(again, other, listing(tables, 5))
    check_doubles(engine, accounts, files)
    reading.check_found(found, done, files, narrowing)
    if labels:
        engine = engine.under([summary.checksum() for _, summary in labels])
        accounts = labelled(engine, accounts, labels)
    loaders = [partial(load_part, narrowing, *own) for own in zip(accounts, *others, strict=True)]
    archive = Archive(engine, loaders, everything, narrowing, reading.campaign)
    if archive.is_on_disk:
        return archive
    dataset = loaders[0]()
    dataset.files, dataset.campaign = everything, reading.campaign
    return Archive.of(dataset)
