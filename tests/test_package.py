"""The wheel and the README, as a new user meets them."""

import re
import subprocess
import sys
import zipfile

import pytest

# Runs the command line from an unpacked wheel, with the [train] extra's packages and the network out of reach.
PLAIN_INSTALL = """
import socket, sys
sys.path.insert(0, sys.argv.pop(1))
sys.modules.update(dict.fromkeys(["torch", "timm", "lightning", "onnx", "fontTools", "wordfreq"]))
socket.socket.connect = socket.getaddrinfo = None
import textspot.cli.app
assert textspot.__file__.startswith(sys.path[0])
textspot.cli.app.main()
"""


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=repository, check=True
    )
    (file,) = folder.glob("*.whl")
    zipfile.ZipFile(file).extractall(folder / "site")
    return file


def run_plain(wheel, *arguments):
    command = [sys.executable, "-c", PLAIN_INSTALL, wheel.parent / "site", *arguments]
    return subprocess.run(command, cwd=wheel.parent, capture_output=True, encoding="utf-8")


def test_the_wheel_is_small_and_typed(wheel):
    assert wheel.stat().st_size < 20e6
    assert (wheel.parent / "site/textspot/py.typed").exists()


def test_the_wheel_reads_the_sample_as_the_readme_shows(wheel, repository):
    done = run_plain(wheel, "read", repository / "docs/sample.jpg", "--draw", "drawn")
    assert f"```text\n{done.stdout}```" in (repository / "README.md").read_text("utf-8")
    assert not done.stderr
    assert (wheel.parent / "drawn/sample.words.png").exists()


@pytest.mark.parametrize("arguments", [("synth", "set"), ("train", "set", "--output", "model")])
def test_a_command_without_its_extra_prints_the_install_line(wheel, arguments):
    done = run_plain(wheel, *arguments)
    assert done.returncode == 1
    assert re.fullmatch(r"textspot: .* pip install '\.\[train\]'\n", done.stderr)
