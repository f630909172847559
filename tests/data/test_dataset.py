import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot import LabelError
from textspot.data.dataset import Label, LabelledImage, read_dataset, write_labels
from textspot.data.scene import Outlines

LINE = {"image": "a.png", "width": 480, "height": 240, "words": [{"polygon": [[1, 1], [9, 1], [9, 4]], "text": "é"}]}
numbers = st.integers(-9, 9999) | st.floats(-9, 9999)
labels = st.builds(Label, st.lists(st.tuples(numbers, numbers), min_size=1).map(tuple), st.text(), st.booleans())
sizes = st.integers(1, 9999)
images = st.builds(LabelledImage, st.text(), st.lists(labels, max_size=3).map(tuple), sizes, sizes, sizes)


@given(st.lists(images, max_size=3))
def test_write_then_read_gives_the_same_labels(tmp_path_factory, written):
    folder = tmp_path_factory.mktemp("set")
    write_labels(folder, written)
    assert list(read_dataset(folder).images) == written


def test_a_file_as_windows_saves_it_reads_the_same(tmp_path):
    line = json.dumps(LINE, ensure_ascii=False)
    (tmp_path / "clean").write_bytes(line.encode())
    (tmp_path / "saved").write_bytes(f"\ufeff  {line} \r\n\r\n".encode())
    assert read_dataset(tmp_path / "saved") == read_dataset(tmp_path / "clean")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "Expecting"),
        ("[]", '"words" is missing'),
        ('{"words": []}', '"image" is missing'),
        ('{"image": "a", "words": [{"polygon": [1, 2, 3, 4], "text": "a"}]}', r"\[x, y\] pairs"),
        ('{"image": "a", "words": [{"polygon": [[1, NaN]], "text": "a"}]}', "finite"),
        ('{"image": "a", "words": [{"polygon": [[1, 2]], "text": 7}]}', '"text" must be str'),
        ('{"image": "a", "words": [{"polygon": [[1, 2]], "text": "a", "ignore": "false"}]}', '"ignore" must be bool'),
    ],
)
def test_a_broken_line_is_named_with_its_cause(tmp_path, line, message):
    (tmp_path / "labels.jsonl").write_text(f"{json.dumps(LINE)}\n{line}\n")
    with pytest.raises(LabelError, match=f"labels.jsonl:2: .*{message}"):
        read_dataset(tmp_path)


def test_a_failed_write_leaves_the_old_labels(tmp_path):
    def failing():
        yield LabelledImage("new", ())
        raise OSError("disk full")

    write_labels(tmp_path, [LabelledImage("old", ())])
    with pytest.raises(OSError, match="disk full"):
        write_labels(tmp_path, failing())
    assert [image.image for image in read_dataset(tmp_path).images] == ["old"]
    assert len(list(tmp_path.iterdir())) == 1


def test_labels_that_cannot_teach_become_ignored_regions():
    box = ((0, 0), (40, 0), (40, 10), (0, 10))
    outlines = Outlines.of(LabelledImage("a", (Label(box, "ok"), Label(box, "no", True), Label(box[:3], "tri"))))
    assert (outlines.texts, len(outlines.ignored)) == (("ok",), 2)
