import os
import subprocess
import sys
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
