"""The contract for an extractor that ends in a torch network, which is trained with the head."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from userkind.plugin.extractor import Extractor
from userkind.plugin.graph import Tensor

if TYPE_CHECKING:
    from torch import nn


class Trainable(Extractor):
    """`transform` prepares the input, in training and at prediction. `network` needs torch.

    Under a head that is not joint, a `Dense` output is used as it is, with no network. An empty
    sequence counts as missing.
    """

    training_state: ClassVar[tuple[str, ...]] = ()
    """The keys of its state that only `network` reads, and that a model therefore leaves out."""

    def network(self) -> nn.Module:
        """A new, untrained network that gives a vector for each row of a batch.

        For a `Dense` output it takes the matrix. For `Sequences` it takes `indices`, with a row
        for each piece and zeros after its end, and the pieces' `lengths`, which are at least 1.
        The host averages an account's pieces by their length. To attend instead, return the
        vectors and a positive weight for each index, with 0 for padding.
        """
        raise NotImplementedError

    def network_graph(self, network: Any, *inputs: Tensor) -> Tensor | tuple[Tensor, Tensor] | None:
        """The trained network's work in ONNX, if torch cannot export it. The host compares them."""
        return None

    def words(self, row: Any) -> list[str]:
        """For an explanation: what each index of a row's sequence stands for."""
        return []
