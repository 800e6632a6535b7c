import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which holds real profiles and so is not in the project."""
    folder = Path(os.environ.get("USERKIND_DATA", "")).resolve()
    if not (folder / "crowdflower").is_dir():
        pytest.skip("USERKIND_DATA does not name the folder of public data")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the real command, and check that whatever happens shows no traceback."""

    def run(*args, stdin=b"", **options):
        command = [sys.executable, "-m", "userkind", *map(str, args)]
        done = subprocess.run(command, input=stdin, capture_output=True, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("USERKIND_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def nets(tmp_path_factory):
    """Folders of small networks with random weights: `resnet`, `vit` and `bert`."""
    import small_networks

    return small_networks.save_all(tmp_path_factory.mktemp("nets"))


@pytest.fixture(scope="session")
def hub():
    """Real weights by name."""
    from huggingface_hub import snapshot_download

    def fetch(name):
        try:
            return Path(
                snapshot_download(name, allow_patterns=["*config.json", "model.safetensors"])
            )
        except OSError:
            pytest.skip(f"{name} cannot be had from huggingface.co")

    return fetch


def program(name):
    """Where a program is. CI installs them, so there a missing one is a failure."""
    if not (found := shutil.which(name)) and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    return found


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture(scope="session")
def veganism(tmp_path_factory):
    """The folder of a made-up campaign: veganism.csv, and truth.csv."""
    folder = tmp_path_factory.mktemp("veganism")
    script = Path(__file__).parents[1] / "examples/make_veganism.py"
    subprocess.run([sys.executable, script, folder], check=True)
    return folder


@pytest.fixture
def ctrl_c():
    """Interrupts the test, from any thread. A shell's background jobs would ignore the signal."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda *_: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    signal.signal(signal.SIGINT, before)
