import pytest

TINY = """
start = "random"
preset = "tiny"
[[stages]]
[stages.detector]
steps = 2
batch_size = 2
real_share = 0.5
[stages.reader]
steps = 8
batch_size = 4
real_share = 0.5
"""


@pytest.fixture(scope="session")
def folder(tmp_path_factory, textspot):
    """Holds a drawn dataset, `set`, and `tiny.toml`, a recipe for a few steps on it."""
    folder = tmp_path_factory.mktemp("training")
    assert textspot("synth", folder / "set", "--count", 6, "--kind", "signs").returncode == 0
    (folder / "tiny.toml").write_text(TINY + f"[[stages.datasets]]\npath = '{folder / 'set'}'\n")
    return folder
