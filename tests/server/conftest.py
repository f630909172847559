import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def server():
    """The address of a running `textspot serve`."""
    command = [sys.executable, "-m", "textspot", "serve", "--port", "0", "--queue", "8"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        yield process.stderr.readline().split()[-1]
        process.terminate()
        assert "Traceback" not in process.stderr.read()
