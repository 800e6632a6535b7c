"""Workers on Dask: a cluster of the user's own, or one that is started on this machine."""

import logging
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from userkind.errors import UserkindError, needing
from userkind.parts.workers import ONE_THREAD, Interrupted, Workers

_HERE = "127.0.0.1"
_PATIENCE = 30  # seconds, for a scheduler and then for its first worker


@contextmanager
def on_dask(sign: Path, workers: int | None, scheduler: Any) -> Iterator[Workers]:
    """`scheduler` is an address, or a Dask client."""
    with needing("scale", "--workers or --scheduler"):
        import cryptography  # noqa: F401
        from distributed import Client, KilledWorker

    with ExitStack() as stack:
        address = stack.enter_context(_local(sign.parent, workers)) if workers else scheduler
        try:
            client = (
                address
                if isinstance(address, Client)
                else stack.enter_context(Client(address, timeout=_PATIENCE, set_as_default=False))
            )
            client.wait_for_workers(1, _PATIENCE)
        except (OSError, ValueError, TypeError) as error:
            raise UserkindError(
                f"Found no Dask scheduler with a worker at {address}: {error}"
            ) from None
        threads = sum(client.nthreads().values())
        try:
            yield Workers(sign, threads, client.get_executor(pure=False), asked_for=True)
        except KilledWorker:
            raise Interrupted("Workers keep dying, perhaps for want of memory.") from None
        except CancelledError:
            raise Interrupted("The Dask scheduler was lost.") from None


@contextmanager
def _local(folder: Path, workers: int) -> Iterator[Any]:
    """Whoever can reach a scheduler can run code on it, so this one has keys of its own."""
    import dask.config
    from distributed import LocalCluster

    settings = {
        "temporary-directory": str(folder),
        "distributed.nanny.pre-spawn-environ": ONE_THREAD,
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        "distributed.worker.profile.enabled": False,
    }
    with dask.config.set(settings), ExitStack() as stack:
        with _deaf_to_ctrl_c():
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host=_HERE,
                security=True,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": f"{_HERE}:0"},
                worker_dashboard_address=None,
                memory_limit=None,
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(cluster)
        yield cluster


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Dask cannot close a cluster that is half started. Its workers stay deaf, and end with it."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGINT, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGINT, before)
        yield
