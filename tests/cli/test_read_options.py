"""`textspot read`: pipes, formats, constraints, output folders and refusals."""

import io
import json
import os
import pty
import resource
import signal
import struct
import subprocess
import sys
import time
import zlib

import psutil
import pypdf
import pytest
from pictures import encoded, sign

from textspot import export

READ = [sys.executable, "-m", "textspot", "read"]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"one/a.png": "North", "two/a.png": "South", "two/a.jpg": "Gate 42"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        sign(text).save(name)
    return tmp_path


def texts_in(folder):
    return {str(path.relative_to(folder)): path.read_text().strip() for path in folder.rglob("*.txt")}


def test_standard_input_is_read_and_can_be_drawn_on(here):
    done = subprocess.run([*READ, "-", "--draw", "d", "--crops", "c"], input=encoded(sign("Pipe")), capture_output=True)
    assert (done.stdout, done.stderr) == (b"Pipe\n", b"")
    assert sorted(path.name for path in here.glob("[cd]/**/*.png")) == ["0001.png", "picture.words.png"]


@pytest.mark.parametrize("form", ["csv", "hocr", "alto", "pdf"])
def test_each_format_is_what_python_gives(here, spotter, form):
    done = subprocess.run([*READ, "one/a.png", "--format", form], capture_output=True)
    assert done.stdout == export("one/a.png", spotter("one/a.png"), form)


def test_constraints_and_polygons(here, textspot):
    (here / "words.txt").write_bytes("\ufeffNORTH\r\n".encode())
    (here / "boxes.json").write_text("[[[140, 90], [340, 90], [340, 150], [140, 150]]]")
    assert textspot("read", "two/a.jpg", "--allow", "0123456789").stdout == "42\n"
    assert textspot("read", "two/a.jpg", "--pattern", "[A-Z][a-z]+").stdout == "Gate\n"
    assert textspot("read", "one/a.png", "--lexicon", "words.txt").stdout == "NORTH\n"
    (word,) = json.loads(textspot("read", "two/a.jpg", "--polygons", "boxes.json", "--format", "jsonl").stdout)["words"]
    assert (word["text"], word["polygon"][0]) == ("Gate 42", [140, 90])


def test_inputs_of_one_name_keep_their_own_results(here, textspot):
    assert textspot("read", "one", "two", "--output", "out").returncode == 0
    assert texts_in(here / "out") == {"one/a.png.txt": "North", "two/a.png.txt": "South", "two/a.jpg.txt": "Gate 42"}
    for name in ("one/a.png", "two/a.png", "one/a.png"):
        textspot("read", name, "--output", "flat")
    assert texts_in(here / "flat") == {"a.png.txt": "North", "a.png-2.txt": "South"}


def test_only_what_changed_is_read_again(here, textspot):
    textspot("read", "two", "--output", "out")
    sign("West").save("two/a.png")
    assert "1 files had been read before" in textspot("read", "two", "--output", "out").stderr
    assert texts_in(here / "out") == {"a.png.txt": "West", "a.jpg.txt": "Gate 42"}
    assert textspot("read", "two", "--output", "out", "--pattern", r"\d+").stderr == ""
    assert texts_in(here / "out")["a.jpg.txt"] == "42"


def test_a_job_among_its_inputs_reads_them_all_and_none_of_its_own_files(here, textspot):
    for _ in range(2):
        textspot("read", ".", "--format", "pdf", "--output", "two", "--draw", "two", "--crops", "two")
    assert (len(list(here.rglob("*.pdf"))), len(list(here.rglob("*.words.png")))) == (3, 3)


def test_polygons_for_another_size_or_page_are_refused(here, textspot):
    sign("North").save("b.tif", save_all=True, append_images=[sign("South")])
    words = [{"polygon": [[140, 90], [340, 90], [340, 150], [140, 150]], "text": "-"}]
    lines = [{"image": "b.tif", "words": words}, {"image": "one/a.png", "width": 99, "height": 99, "words": words}]
    (here / "boxes.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert textspot("read", "b.tif", "one/a.png", "--polygons", "boxes.jsonl").stderr.splitlines() == [
        "textspot: b.tif: page 2: the file of polygons has no line for this page.",
        "textspot: one/a.png: it is 480×240, but its polygons are for 99×99.",
    ]


def test_a_label_of_three_points_costs_no_other_word(here, textspot):
    sign("North").save("c.png")
    box = [[140, 90], [340, 90], [340, 150], [140, 150]]
    words = [{"polygon": polygon, "text": "-"} for polygon in (box[:3], box)]
    (here / "labels.jsonl").write_text(json.dumps({"image": "c.png", "words": words}))
    read = json.loads(textspot("read", "c.png", "--polygons", ".", "--format", "jsonl").stdout)
    assert [word["text"] for word in read["words"]] == ["", "North"]


def test_a_terminal_gets_a_progress_bar(here):
    ours, theirs = pty.openpty()
    subprocess.run([*READ, "two"], stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    assert b"Reading" in os.read(ours, 9999)


def test_one_thread_uses_one_core(here):
    with psutil.Popen([*READ, *["two"] * 20, "--threads", "1"], stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        before = {thread.id: thread.user_time for thread in job.threads()}
        for _ in range(50):
            job.stdout.readline()
        used = [thread.user_time - before.get(thread.id, 0) for thread in job.threads()]
        job.kill()
    assert max(used) > 0.8 * sum(used)


def test_a_killed_job_resumes(here, textspot):
    for number in range(60):
        sign(f"Room {number + 100}").save(f"one/{number}.png")
    with subprocess.Popen([*READ, "one", "--output", "out", "--threads", "1"]) as job:
        while len(before := {path: path.stat().st_mtime_ns for path in here.glob("out/*.txt")}) < 3:
            assert job.poll() is None
            time.sleep(0.005)
        job.kill()
    assert job.returncode == -signal.SIGKILL
    assert textspot("read", "one", "--output", "out").returncode == 0
    assert texts_in(here / "out") == {f"{n}.png.txt": f"Room {n + 100}" for n in range(60)} | {"a.png.txt": "North"}
    assert sum(path.stat().st_mtime_ns == written for path, written in before.items()) >= len(before) - 1


def vast_png():
    content = bytearray(encoded(sign("a")))
    content[16:24] = struct.pack(">II", 20_000, 20_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


def locked_pdf():
    writer, file = pypdf.PdfWriter(), io.BytesIO()
    writer.add_blank_page(99, 99)
    writer.encrypt("secret")
    writer.write(file)
    return file.getvalue()


def test_bad_files_are_refused_by_name_in_two_gigabytes_and_the_rest_are_read(here, textspot):
    files = {
        "cut.jpg": (encoded(sign("North"), "JPEG")[:2000], "cut short"),
        "empty.png": (b"", "not a JPEG"),
        "notes.png": (b"some words", "not a JPEG"),
        "locked.pdf": (locked_pdf(), "locked with a password"),
        "vast.png": (vast_png(), "over the limit"),
    }
    for name, (content, _) in files.items():
        (here / name).write_bytes(content)
    done = textspot(
        *("read", *files, "one/a.png", "--threads", 2),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9)),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "2"},  # it reserves address space for each core
    )
    assert (done.returncode, done.stdout) == (1, "==> one/a.png <==\nNorth\n")
    for line, (name, (_, cause)) in zip(done.stderr.splitlines(), files.items(), strict=True):
        assert line.startswith(f"textspot: {name}: ")
        assert cause in line


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("two", "--format", "alto"), "add --output"),
        (("--output", "all.jsonl"), "names a folder"),
        (("--pattern", "("), "not a regular expression"),
        (("--lexicon", "gone.txt"), "gone.txt: No such file"),
        (("--device", "cuda"), "onnxruntime-gpu"),
        (("--cluster", "nowhere"), "HOST:PORT"),
    ],
)
def test_a_bad_option_is_explained(here, textspot, options, message):
    done = textspot("read", "one", *options)
    assert (done.returncode > 0, done.stdout, "Traceback" in done.stderr) == (True, "", False)
    assert message in done.stderr
