"""Writes tensor work as an ONNX graph, in NumPy-like expressions.

Nodes are kept as plain data, so that a plugin can be imported without the `onnx` package. Asking
twice for the same operation gives the same node: extractors that read one field share its work.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

OPSETS = {"": 18, "ai.onnx.ml": 3}
StockKind = Literal["text", "number"]

_TYPE_NAMES = "float32 uint8 int8 uint16 int16 int32 int64 str bool float16 float64 uint32 uint64"
ELEMENT_TYPES = {np.dtype(name): code for code, name in enumerate(_TYPE_NAMES.split(), start=1)}


@dataclass(frozen=True)
class Node:
    """One ONNX operation; or a whole ONNX `model` used as one, or its output named `op`."""

    op: str
    inputs: tuple[str, ...]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    domain: str = ""
    model: Any = None


class Graph:
    """The graph that a model's extractors, heads and rules are written into.

    For one account, time goes by the number of operations and not by their size. So the text
    fields that the host names in `texts` are cleaned and cut into words together, once.
    """

    def __init__(self, texts: Sequence[str] = ()) -> None:
        self.texts = tuple(texts)
        self.nodes: dict[str, Node] = {}
        self.constants: dict[str, np.ndarray] = {}
        self.inputs: dict[str, tuple[np.dtype, tuple[int | str, ...]]] = {}
        self.stock: dict[str, StockKind] = {}
        self._names: dict[object, str] = {}

    def number(self, name: str) -> Tensor:
        """A field as one float32 for each account, NaN where it is missing."""
        return self._stock(name, "number", np.float32, "accounts")

    def code_points(self, name: str) -> Tensor:
        """A field as int32 NFKC code points, with a 0 after each account's. See `Text`."""
        return self._stock(name, "text", np.int32, f"{name} length")

    def input(self, name: str, dtype: DTypeLike, *shape: int | str) -> Tensor:
        """A tensor that the caller supplies."""
        self.inputs[name] = (np.dtype(dtype), shape)
        return Tensor(self, name, dtype)

    def constant(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
        """A fixed tensor, stored once however often it is used."""
        array = np.array(values, dtype=dtype)
        name = self._name((array.dtype.str, array.shape, hashlib.sha1(array.tobytes()).digest()))
        self.constants[name] = array
        return Tensor(self, name, array.dtype)

    def op(
        self,
        op: str,
        *inputs: Tensor,
        dtype: DTypeLike | None = None,
        domain: str = "",
        **attrs: Any,
    ) -> Tensor:
        """Any ONNX operator with one output, which has the first input's type unless given."""
        names = tuple(tensor.name for tensor in inputs)
        name = self._name((op, names, repr(attrs)))
        self.nodes[name] = Node(op, names, attrs, domain)
        return Tensor(self, name, inputs[0].dtype if dtype is None else dtype)

    def include(
        self, model: Any, inputs: Sequence[Tensor], output: str, dtype: DTypeLike = np.float32
    ) -> Tensor:
        """An output of an `onnx.ModelProto` written for `OPSETS`, run on these inputs."""
        names = tuple(tensor.name for tensor in inputs)
        whole = self._name((id(model), names))  # it runs once, for however many of its outputs
        self.nodes[whole] = Node("", names, model=model)
        name = self._name((whole, output))
        self.nodes[name] = Node(output, (whole,), model=model)
        return Tensor(self, name, dtype)

    def concat(self, tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
        return tensors[0] if len(tensors) == 1 else self.op("Concat", *tensors, axis=axis)

    def stack(self, tensors: Sequence[Tensor]) -> Tensor:
        """Vectors of one length as the rows of a float32 matrix."""
        runs = (self.concat(list(run)) for _, run in groupby(tensors, lambda tensor: tensor.dtype))
        return self.concat([run.astype(np.float32) for run in runs]).reshape(len(tensors), -1)

    def _stock(self, name: str, kind: StockKind, dtype: DTypeLike, length: str) -> Tensor:
        if self.stock.setdefault(name, kind) != kind:
            raise TypeError(f"{name} is read both as text and as a number")
        return self.input(name, dtype, length)

    def _name(self, key: object) -> str:
        return self._names.setdefault(key, f"/{len(self._names)}")


class Tensor:
    """A value in a graph. Numbers and arrays in an expression take the tensor's type."""

    def __init__(self, graph: Graph, name: str, dtype: DTypeLike) -> None:
        self.graph = graph
        self.name = name
        self.dtype = np.dtype(dtype)

    def apply(self, op: str, *others: Any, dtype: DTypeLike | None = None, **attrs: Any) -> Tensor:
        """An ONNX operator, with this tensor as its first input."""
        return self.graph.op(op, self, *map(self._like, others), dtype=dtype, **attrs)

    def __add__(self, other: object) -> Tensor:
        return self.apply("Add", other)

    def __sub__(self, other: object) -> Tensor:
        return self.apply("Sub", other)

    def __rsub__(self, other: object) -> Tensor:
        return self._like(other) - self

    def __mul__(self, other: object) -> Tensor:
        return self.apply("Mul", other)

    def __truediv__(self, other: object) -> Tensor:
        return self.apply("Div", other)

    def __matmul__(self, other: object) -> Tensor:
        return self.apply("MatMul", other)

    def __gt__(self, other: object) -> Tensor:
        return self.apply("Greater", other, dtype=bool)

    def __lt__(self, other: object) -> Tensor:
        return self.apply("Less", other, dtype=bool)

    def __and__(self, other: object) -> Tensor:
        return self.apply("And" if self.dtype == bool else "BitwiseAnd", other)

    def __or__(self, other: object) -> Tensor:
        return self.apply("Or" if self.dtype == bool else "BitwiseOr", other)

    def __invert__(self) -> Tensor:
        return self.apply("Not")

    def __bool__(self) -> bool:
        raise TypeError("A tensor has no value until the graph runs: use &, |, ~ and where().")

    def equals(self, other: Any) -> Tensor:
        return self.apply("Equal", other, dtype=bool)

    def astype(self, dtype: DTypeLike) -> Tensor:
        if self.dtype == dtype:
            return self
        return self.apply("Cast", dtype=dtype, to=ELEMENT_TYPES[np.dtype(dtype)])

    def where(self, condition: Tensor, otherwise: Any) -> Tensor:
        """This tensor where `condition` holds, and `otherwise` elsewhere."""
        return self.graph.op("Where", condition, self, self._like(otherwise), dtype=self.dtype)

    def sum(self, axis: int) -> Tensor:
        """Totals along an axis, which stays, with a length of 1."""
        return self.apply("ReduceSum", self._integers(axis))

    def linear(self, weights: ArrayLike, bias: ArrayLike) -> Tensor:
        """A matrix times `weights`, plus `bias`, in one operation."""
        return self.apply("Gemm", weights, bias)

    def log1p(self) -> Tensor:
        return (self.astype(np.float32) + 1).apply("Log")

    def reshape(self, *shape: int) -> Tensor:
        return self.apply("Reshape", self._integers(*shape))

    def transpose(self) -> Tensor:
        return self.apply("Transpose")

    def select(self, columns: Sequence[int]) -> Tensor:
        """These columns of a matrix."""
        return self.apply("Gather", self._integers(*columns), axis=1)

    def take(self, positions: Tensor) -> Tensor:
        """The items of a vector at these positions."""
        return self.apply("GatherElements", positions)  # many times as fast as Gather

    def keep(self, condition: Tensor) -> Tensor:
        """The items of a vector where `condition` holds."""
        return self.apply("Compress", condition)

    def positions(self) -> Tensor:
        """0, 1, 2 and so on, for the items of a vector."""
        zero, one = (self.graph.constant(number, np.int64) for number in (0, 1))
        return zero.apply("Range", self.apply("Size", dtype=np.int64), one)

    def nonzero(self) -> Tensor:
        """The positions in a vector that are true, or not 0."""
        return self.apply("NonZero", dtype=np.int64).reshape(-1)

    def cumsum(self, exclusive: bool = False) -> Tensor:
        """Running totals down the first axis, up to and with each item unless `exclusive`."""
        values = self.astype(np.int32) if self.dtype == bool else self
        return values.apply("CumSum", self.graph.constant(0, np.int64), exclusive=int(exclusive))

    def shift(self, steps: int, fill: float = 0) -> Tensor:
        """For each item of a vector, the one `steps` before it (after it, if negative)."""
        return self.pad(steps, -steps, fill) if steps else self

    def pad(self, before: int, after: int, fill: float = 0) -> Tensor:
        return self.apply("Pad", self._integers(before, after), fill)

    def lookup(self, table: Mapping[int, int], default: int = 0) -> Tensor:
        """Each integer's int64 value in a dictionary."""
        return self.graph.op(
            "LabelEncoder",
            self.astype(np.int64),
            domain="ai.onnx.ml",
            keys_int64s=list(table),
            values_int64s=list(table.values()),
            default_int64=default,
        )

    def _integers(self, *values: int) -> Tensor:
        return self.graph.constant(values, np.int64)

    def _like(self, value: Any) -> Tensor:
        return value if isinstance(value, Tensor) else self.graph.constant(value, self.dtype)
