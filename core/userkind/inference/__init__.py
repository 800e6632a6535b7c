"""Opens a model folder and runs it on ONNX Runtime."""

from userkind.inference.manifest import Target
from userkind.inference.model import Model, load
from userkind.inference.predictions import Predictions

__all__ = ["Model", "Predictions", "Target", "load"]
