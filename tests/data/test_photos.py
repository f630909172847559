import json
import tracemalloc

import pytest
from pictures import sign

from textspot import LabelError
from textspot.data.dataset import Label, LabelledImage, write_labels
from textspot.data.photos import Photos
from textspot.data.sources import in_parts

BOX = ((10, 10), (110, 10), (110, 50), (10, 50))


def prepared(folder, images, size=(120, 60), **options):
    folder.mkdir(exist_ok=True)
    sign("A", size).save(folder / "a.png")
    write_labels(folder, images)
    return Photos.prepare(in_parts(folder), folder / "cache", **options)


@pytest.mark.parametrize("decoded", [True, False])
def test_a_record_gives_back_its_picture_and_words(tmp_path, decoded):
    images = [LabelledImage("a.png", ()), LabelledImage("a.png", (Label(BOX, "Phở"), Label(BOX, "", True)))]
    scene = prepared(tmp_path, images, decoded=decoded)[1]
    assert scene.pixels.tobytes() == sign("A", (120, 60)).tobytes()
    assert (scene.outlines.texts, scene.outlines.ribbons[0, 1, -1].tolist()) == (("Phở",), [110, 50])
    assert scene.outlines.ignored[0].tolist() == list(map(list, BOX))


def test_changed_labels_are_prepared_anew(tmp_path):
    prepared(tmp_path, [LabelledImage("a.png", (Label(BOX, "old"),))])
    write_labels(tmp_path, [LabelledImage("a.png", (Label(BOX, "new"),))])
    assert Photos.prepare(in_parts(tmp_path), tmp_path / "cache")[0].outlines.texts == ("new",)


def test_a_large_photo_of_large_words_is_scaled_down_with_its_labels(tmp_path):
    word = Label(tuple((10 * x, 10 * y) for x, y in BOX), "A")
    scene = prepared(tmp_path, [LabelledImage("a.png", (word,))], (2560, 2560))[0]
    assert (scene.pixels.shape, scene.outlines.ribbons[0, 1, -1].tolist()) == ((1280, 1280, 3), [550, 250])


def test_memory_holds_no_image_and_no_label(tmp_path):
    def peak(count):
        tracemalloc.start()
        prepared(tmp_path / str(count), (LabelledImage("a.png", (Label(BOX, "word" * 10_000),)) for _ in range(count)))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(220) - peak(20) < 2e6  # 200 pictures take 4 MB, and their labels 8


def test_label_fractions_are_nested(tmp_path):
    photos = prepared(tmp_path, [LabelledImage("a.png", (Label(BOX, str(number)),)) for number in range(40)])
    quarter, half = ({outlines.texts for outlines in photos.part(part, 3).outlines()} for part in (0.25, 0.5))
    assert (len(quarter), len(half), quarter < half) == (10, 20, True)


def test_labels_for_another_size_are_refused(tmp_path):
    with pytest.raises(LabelError, match="120×60, but its labels are for 60×120"):
        prepared(tmp_path, [LabelledImage("a.png", (), 60, 120)])


def test_a_line_that_is_not_utf8_is_named_far_into_a_file(tmp_path):
    line = json.dumps({"image": "a.png", "words": []}).encode() + b"\r\n"
    (tmp_path / "labels.jsonl").write_bytes(b"\xef\xbb\xbf" + 700 * line + b"\xff" + line)
    with pytest.raises(LabelError, match=r"labels\.jsonl:701: not UTF-8"):
        list(in_parts(tmp_path)())
