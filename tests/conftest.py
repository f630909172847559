import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from textspot import Spotter

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spotter():
    return Spotter()


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def real_data(repository):
    folder = repository.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the labelled photos in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def textspot():
    """Runs the command line as a user would."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "textspot", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", **options)

    return run
