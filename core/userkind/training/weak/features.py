"""A recipe's features as one matrix, for a linear model that is fitted again and again."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from userkind import discovery
from userkind.accounts import Accounts
from userkind.plugin import Array, Context, Sparse
from userkind.registry import Recipe, configured, likeness_extractor
from userkind.training.features import Features, SparseBlock
from userkind.training.fusion import Standardising
from userkind.training.kit import extractors_of

_DENSE_LENGTH, _MAX_DEVIATIONS = 0.5, 4


def feature_matrix(accounts: Accounts, recipe: Recipe) -> sparse.csr_array:
    """With each extractor's part at about the same length."""
    features = Features(extractors_of(recipe))
    parts = []
    for name in recipe.extractors:
        found, output = features.extract(name, accounts), features.extractors[name].output
        if not isinstance(found, SparseBlock):
            parts.append(sparse.csr_array(_standardised(found)))
        elif isinstance(output, Sparse) and output.vectors is not None:
            parts.append(sparse.csr_array(_meanings(found, output.vectors, len(accounts))))
        else:
            shared = found.matrix[:, np.bincount(found.matrix.indices, minlength=output.width) > 1]
            if shared.nnz:
                parts.append(TfidfTransformer().fit_transform(shared))
    return sparse.hstack(parts, format="csr", dtype=np.float64)


def _standardised(values: Array) -> np.ndarray:
    """With the mean in each gap, and rows of about `_DENSE_LENGTH`."""
    centred = np.ma.masked_invalid(values).anom(axis=0).filled(0)
    scale = Standardising(centred).scale
    standard = (centred * scale).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    return np.asarray(standard * _DENSE_LENGTH / np.sqrt(np.count_nonzero(scale) or 1))


def likeness(texts: list[str], sentences: list[str]) -> Array:
    """The cosine of each text with each sentence, apart from what all the texts share."""
    instance = likeness_extractor()
    extractor = configured(
        discovery.extractor(instance.use), instance.use, instance.options, Context()
    )
    both = Accounts(dict.fromkeys(extractor.fields, texts + sentences), len(texts + sentences))
    block = Features({"": extractor}).extract("", both)
    assert isinstance(block, SparseBlock) and isinstance(extractor.output, Sparse)
    meanings = _meanings(block, extractor.output.vectors, len(texts))
    return meanings[: len(texts)] @ meanings[len(texts) :].T


def _meanings(block: SparseBlock, vectors: Array | None, corpus: int) -> Array:
    """Unit vectors in which rare words count more, less the mean of the first `corpus` rows."""
    counts = np.bincount(block.matrix[:corpus].indices, minlength=block.matrix.shape[1])
    rarity = np.log((1 + corpus) / (1 + counts))
    sums = normalize(block.matrix @ sparse.diags_array(rarity) @ vectors)
    known = sums.any(axis=1)
    if known[:corpus].any():
        sums[known] -= sums[:corpus][known[:corpus]].mean(axis=0)
    meanings: Array = normalize(sums)
    return meanings
