"""`predict` from files to a file, a part at a time."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl

from userkind.files import PathLike, check_output
from userkind.inference import Model, load
from userkind.inference.output import check_format, write_parts
from userkind.inference.pseudonyms import key_of
from userkind.parts import TO, Part
from userkind.readers import Archive, Dataset
from userkind.readers.reading import filled_in
from userkind.readers.records import ANY
from userkind.readers.scanning import scanned

_ORDER = "\0order"


def predict(
    data: Any,
    output: PathLike | None,
    model: Model | PathLike | None = None,
    *,
    coarse: bool = False,
    min_confidence: float = 0.0,
    keep: Sequence[str] = (),
    explain: bool = False,
    pseudonymise: bool | str = False,
) -> None:
    """Write a row for each account in what `scan` takes or gave, however many there are.

    `output` ends in .csv, .tsv, .jsonl or .parquet, and None is CSV on standard output. The options
    are those of `Model.predict`.
    """
    if output is not None:
        check_format(output)
    model = model if isinstance(model, Model) else load(model)
    options = {"coarse": coarse, "min_confidence": min_confidence, "keep": keep, "explain": explain}
    options["pseudonymise"] = pseudonymise and key_of(pseudonymise)  # every worker needs the same
    with scanned(data) as archive:
        if output is not None:
            check_output(output, [file.path for file in archive.files])
        write_parts(_predicted(archive, model, options), output)


def _predicted(archive: Archive, model: Model, options: dict[str, Any]) -> Iterator[pl.DataFrame]:
    """In order of first appearance: each part of the output is of a run of the input's records."""
    engine, count = archive.engine.under(model.version, options), len(archive.parts)
    engine = engine.here() if model.has_backbones else engine
    span = filled_in(archive.files)[ANY] // count + 1
    work = partial(_rows, engine.shared(model), options, span)
    for part in engine.shuffled("Predicting", work, count, archive.parts_with(model.fields)):
        yield part().sort(_ORDER).drop(_ORDER)


def _rows(model: Part[Model], options: Mapping[str, Any], span: int, part: Dataset) -> pl.DataFrame:
    rows = model().predict(part, **options).to_polars()
    return rows.with_columns(part.firsts.alias(_ORDER), (part.firsts // span).alias(TO))
