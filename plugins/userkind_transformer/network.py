"""The torch side, which only training imports."""

from pathlib import Path

import torch
import transformers

from userkind.plugin import UserkindError, listing


class Pooled(torch.nn.Module):
    """From token ids to one vector. A batch's texts have one length, so there is no mask."""

    def __init__(self, folder: Path, pooling: str) -> None:
        super().__init__()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.pooling = pooling
        self.encoder, found = transformers.AutoModel.from_pretrained(
            folder,
            attn_implementation="eager",
            dtype=torch.float32,
            trust_remote_code=False,
            output_loading_info=True,
        )
        # The library would leave these random, and go on.
        if absent := sorted(key for key in found["missing_keys"] if "pooler" not in key):
            raise UserkindError(f"The weights in {folder} lack {listing(absent, 3)}.")

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        layers = self.encoder(input_ids=ids, output_hidden_states=True).hidden_states[1:]
        if self.pooling == "layers":
            return torch.stack([layer.mean(dim=1) for layer in layers]).mean(dim=0)
        vectors: torch.Tensor = (
            layers[-1][:, 0] if self.pooling == "first" else layers[-1].mean(dim=1)
        )
        return vectors
