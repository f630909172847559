"""The manual's examples and links."""

import json
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import pytest
from pictures import sign
from typer.main import get_command
from typer.testing import CliRunner

from textspot.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted((ROOT / "docs").glob("*.md")))]
# Examples with these need hours, a cluster or files of others. They are parsed here, and their like is run elsewhere.
NOT_RUN = re.compile(r"\b(train|study|model|serve|synth|submission|cluster|reader)\b|export\.json")


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    return re.findall(r"(?:^|/|-m )textspot ([^#>\n]+)", "".join(blocks(page, "sh")), re.MULTILINE)


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    box = [[170, 90], [310, 90], [310, 150], [170, 150]]
    for folder, text in {"photos": "Open", "scans": "Exit", "my-val-set": "Lift", "LABELS": "Park"}.items():
        Path(folder).mkdir()
        sign(text).save(f"{folder}/a.png")
        line = {"image": "a.png", "width": 480, "height": 240, "words": [{"polygon": box, "text": text}]}
        Path(folder, "labels.jsonl").write_text(json.dumps(line))
    Path("predictions.jsonl").write_text(json.dumps(line))
    Path("ch4_training_gt").mkdir()
    Path("ch4_training_gt/gt_img_1.txt").write_text("170,90,310,90,310,150,170,150,Open\n")
    sign("Open", paper="gold", size=(600, 240)).save("ch4_training_gt/img_1.jpg")
    with zipfile.ZipFile("gt.zip", "w") as archive:
        archive.write("ch4_training_gt/gt_img_1.txt")
        archive.write("ch4_training_gt/img_1.jpg")
    sign("Open").save("sign.jpg")
    Path("docs").mkdir()
    shutil.copy(ROOT / "docs/sample.jpg", "docs")


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_commands(page, workplace):
    for line in commands(page):
        command, arguments = get_command(app), shlex.split(line)
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        command.make_context(line, arguments)  # refuses an unknown option, or a missing one
        if not NOT_RUN.search(line):
            done = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
            assert done.exit_code == 0, (line, done.output)
            if "--format jsonl" in line:
                Path("read.jsonl").write_text(done.stdout)


@pytest.mark.parametrize("page", ["docs/outputs.md", "docs/labels.md"])
def test_python_runs(page, workplace):
    names = {}
    exec("".join(blocks(page, "python")), names)
    assert names.get("pdf", b"").startswith(b"%PDF") or any(Path("out").glob("*.json"))


def test_the_python_of_reading_runs(workplace, capsys):
    exec("".join(blocks("docs/reading.md", "python")), {})
    assert "missing.jpg: No such file" in capsys.readouterr().out


def test_the_readmes_python_prints_what_it_shows(workplace, capsys):
    exec(blocks("README.md", "python")[0], {})
    assert capsys.readouterr().out.startswith(blocks("README.md", "text")[0])


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8")):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
