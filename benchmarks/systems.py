"""The systems compared. Each imports its own libraries, since they run in different Pythons."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

Rows = list[dict[str, Any]]

TARGET = "user_type"
AUTOGLUON_SECONDS = 300


@dataclass(frozen=True)
class Ready:
    """A system that can answer. `size` gives the bytes of its saved model."""

    predict: Callable[[Rows], Sequence[Any]]
    size: Callable[[], int]
    note: str = ""
    trained_here: bool = True
    has_weights: bool = True


def shipped(rows: Rows, folder: Path) -> Ready:
    import userkind

    return _userkind(userkind.load(), folder, trained_here=False)


def fast(rows: Rows, folder: Path) -> Ready:
    import userkind

    return _userkind(userkind.train(rows, TARGET, recipe="fast"), folder, trained_here=True)


def _userkind(model: Any, folder: Path, trained_here: bool) -> Ready:
    def size() -> int:
        model.save(folder)
        return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())

    return Ready(lambda rows: model.predict(rows)[TARGET], size, trained_here=trained_here)


def tfidf(rows: Rows, folder: Path) -> Ready:
    from functools import partial

    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.preprocessing import FunctionTransformer, StandardScaler

    def ngrams(field: str, analyzer: str, lengths: tuple[int, int]) -> Any:
        return make_pipeline(
            FunctionTransformer(partial(_texts, field)),
            TfidfVectorizer(analyzer=analyzer, ngram_range=lengths, min_df=2, sublinear_tf=True),
        )

    features = make_union(
        *(ngrams(field, "char_wb", (2, 5)) for field in ("handle", "description", "text")),
        *(ngrams(field, "word", (1, 2)) for field in ("description", "location", "text")),
        make_pipeline(
            FunctionTransformer(_counts), FunctionTransformer(np.log1p), StandardScaler()
        ),
    )
    pipeline = make_pipeline(features, LogisticRegression(max_iter=1_000))
    pipeline.fit(rows, [row[TARGET] for row in rows])
    return Ready(pipeline.predict, lambda: len(pickle.dumps(pipeline)), _versions("scikit-learn"))


def _texts(field: str, rows: Rows) -> list[str]:
    return [row[field] or "" for row in rows]


def _counts(rows: Rows) -> list[list[float]]:
    return [[row["post_count"] or 0, row["likes_given"] or 0] for row in rows]


def autogluon(rows: Rows, folder: Path) -> Ready:
    from autogluon.tabular import TabularPredictor
    from pandas import DataFrame

    predictor = TabularPredictor(TARGET, path=str(folder), verbosity=0)
    predictor.fit(DataFrame(rows), time_limit=AUTOGLUON_SECONDS)
    fitted = predictor.model_names()
    # AutoGluon's own steps for deployment. Without `persist`, every call loads models from disk.
    predictor.delete_models(models_to_keep="best", dry_run=False)
    predictor.save_space()
    kept = predictor.persist()
    return Ready(
        lambda rows: predictor.predict(DataFrame(rows)).tolist(),
        predictor.disk_usage,
        f"{_versions('autogluon.tabular')}. It fitted {', '.join(fitted)}; "
        f"it kept {', '.join(sorted(kept))}",
    )


def m3(rows: Rows, folder: Path, pictures: bool = False) -> Ready:
    from torch.nn.utils import rnn

    # M3 gets the name `torch` by a star import from here, which newer versions no longer give.
    rnn.__all__.append("torch")
    from m3inference import M3Inference
    from m3inference.full_model import M3InferenceModel
    from m3inference.text_model import M3InferenceTextModel

    # The work done does not depend on the weights' values, so none are downloaded.
    wrapper = M3Inference(
        pretrained=False, use_full_model=pictures, use_cuda=False, skip_logging=True
    )
    wrapper.model = (M3InferenceModel if pictures else M3InferenceTextModel)(device="cpu").eval()

    batch = 16 if pictures else 256

    def predict(rows: Rows) -> list[Any]:
        entries = [
            {
                "id": place,
                "lang": "en",
                "name": row.get("name") or "",
                "screen_name": row["handle"],
                "description": row["description"] or "",
                "img_path": row.get("image"),
            }
            for place, row in enumerate(rows)
        ]
        # By default it starts four processes for each call, which would swamp a single account.
        return list(wrapper.infer(entries, batch_size=batch, num_workers=0).values())

    return Ready(
        predict,
        lambda: sum(tensor.nbytes for tensor in wrapper.model.state_dict().values()),
        f"{_versions('m3inference', 'torch')}. Its weights are untrained, so it has no accuracy",
        trained_here=False,
        has_weights=False,
    )


def _versions(*packages: str) -> str:
    return ", ".join(f"{package} {version(package)}" for package in packages)


SYSTEMS = {build.__name__: build for build in (shipped, fast, tfidf, autogluon, m3)}
