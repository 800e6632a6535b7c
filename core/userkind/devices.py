"""The choice of a CPU or a GPU, and the one place that opens ONNX Runtime sessions."""

import logging
import os
import sys
from contextlib import redirect_stdout
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, Literal

from userkind.containment import check_graph, limit_memory
from userkind.errors import UserkindError, listing
from userkind.threads import cores

Device = Literal["cpu", "cuda"]
CHOICES = ("auto", "cpu", "cuda")

_CUDA = "CUDAExecutionProvider"
_INSTALL = 'pip install "onnxruntime-gpu[cuda,cudnn]"'
_REINSTALL = f"pip uninstall -y onnxruntime onnxruntime-gpu && {_INSTALL}"

log = logging.getLogger("userkind")


@cache
def resolve(choice: str) -> Device:
    """The device for one of `CHOICES`: auto is a GPU if one works, and cuda is one or an error."""
    if choice not in CHOICES:
        raise UserkindError(f'The device is one of {listing(CHOICES)}, not "{choice}".')
    if choice == "cpu" or (choice == "auto" and not _installed("onnxruntime-gpu")):
        return "cpu"
    try:
        _check_gpu()
    except UserkindError as error:
        if choice == "cuda":
            raise
        log.warning("Using the CPU. %s", error)
        return "cpu"
    return "cuda"


def _installed(package: str) -> bool:
    return any(distributions(name=package))


def _check_gpu() -> None:
    if not _installed("onnxruntime-gpu"):
        raise UserkindError(f"A GPU needs ONNX Runtime's GPU package. Run: {_REINSTALL}")
    if _installed("onnxruntime"):
        raise UserkindError(
            "onnxruntime and onnxruntime-gpu are both installed, and overwrite each other's files. "
            f"Run: {_REINSTALL}"
        )
    import onnxruntime
    from onnxruntime.datasets import get_example

    try:
        with redirect_stdout(sys.stderr):  # its complaints must not land among the results
            onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
        open_session(Path(get_example("sigmoid.onnx")).read_bytes(), "cuda")
    except Exception as error:  # ONNX Runtime's exceptions share no base class
        raise UserkindError(
            "ONNX Runtime found no working GPU. Check the driver with nvidia-smi, and run: "
            f"{_INSTALL}. It said: {str(error).strip().splitlines()[0]}"
        ) from error


def open_session(graph: bytes, device: Device = "cpu", *, large: bool = False) -> Any:
    """A session on that device and no other. A `large` graph's operations use every core."""
    import onnxruntime

    check_graph(graph)
    limit_memory()
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.load_model_format", "ONNX")  # as it was checked
    options.log_severity_level = 4  # errors come as exceptions
    # A graph can name other files for its weights, and would read them from the current folder.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    options.enable_mem_pattern = False  # no two batches have the same shapes
    if large:
        options.intra_op_num_threads = cores()
        # Idle threads would take the cores from the other batch, and from those that decode.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    else:
        # The operations are too small to share out, so threads take whole chunks instead.
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    # TF32 would round the counts that pass through matrices, and a search for the best
    # convolution would be made again for each size of batch.
    gpu = _CUDA, {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
    providers = [*[gpu] * (device == "cuda"), "CPUExecutionProvider"]
    session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)
    if device == "cuda" and _CUDA not in session.get_providers():
        raise RuntimeError("its CUDA provider did not load")
    return session
