"""Write then read gives the same labels, as far as each format can hold them."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pictures import sign

from textspot import LabelError
from textspot.core import ribbon
from textspot.data.convert import write_dataset
from textspot.data.dataset import Dataset, Label, LabelledImage
from textspot.data.edges import edges_of
from textspot.data.sources import open_dataset

FORMATS = ("textspot", "icdar2015", "paddleocr", "coco-polygons", "coco-bezier", "labelstudio")
BOX = ((10, 20), (90, 20), (90, 40), (10, 40))


def arc(count, sweep, turn, radius=200):
    """A word over a circle: top edge, then bottom edge."""
    angles = turn + np.linspace(-sweep / 2, sweep / 2, count)
    outward = np.stack([np.sin(angles), -np.cos(angles)], axis=1)
    return tuple(map(tuple, (400 + np.vstack([outward * (radius + 30), outward[::-1] * radius])).round(1).tolist()))


def polygons(numbers, **sizes):
    return st.lists(st.tuples(numbers, numbers), **sizes).map(tuple)


def datasets(outlines, texts):
    words = st.builds(Label, outlines, texts) | st.builds(Label, outlines, st.just(""), st.just(True))
    names = st.lists(st.text("ab é字%#+", min_size=1, max_size=4), min_size=1, max_size=3, unique=True)
    return names.flatmap(
        lambda stems: st.tuples(
            *(
                st.builds(LabelledImage, st.just(f"i{stem}.jpg"), st.lists(words, max_size=3).map(tuple))
                for stem in stems
            )
        )
    ).map(lambda images: [replace(image, width=640, height=480) for image in images])


texts = st.text().filter(lambda text: text.strip() not in ("###", "*"))
any_polygons = polygons(st.integers(-9, 9999) | st.floats(-9, 9999), min_size=1, max_size=17)
arcs = st.builds(arc, st.integers(7, 10), st.floats(0.4, 1.5), st.floats(-math.pi, math.pi))


def round_trip(folder, images, to, **options):
    losses = write_dataset(Dataset(folder, tuple(images)), folder / "out", to).losses
    return sorted(open_dataset(folder / "out", **options).images, key=lambda image: image.image), losses


def paired_words(written, read):
    written = sorted(written, key=lambda image: image.image)
    assert [(i.image, len(i.words)) for i in read] == [(i.image, len(i.words)) for i in written]
    return [pair for old, new in zip(written, read, strict=True) for pair in zip(old.words, new.words, strict=True)]


@pytest.mark.parametrize("form", ["textspot", "paddleocr", "coco-polygons", "labelstudio"])
@given(datasets(polygons(st.floats(-9, 9999), min_size=3) | any_polygons.filter(lambda p: len(p) > 1), texts))
def test_any_polygon_and_text_come_back(tmp_path_factory, form, images):
    read, _ = round_trip(tmp_path_factory.mktemp("set"), images, form)
    for old, new in paired_words(images, read):
        assert (new.text, new.ignore) == (old.text, old.ignore)
        assert np.abs(np.subtract(new.polygon, old.polygon)).max() <= (0.001 if form == "labelstudio" else 0)


@given(datasets(any_polygons | polygons(st.integers(-9, 9999), min_size=4, max_size=4), texts))
def test_icdar_changes_a_word_only_if_it_says_so(tmp_path_factory, images):
    read, losses = round_trip(tmp_path_factory.mktemp("set"), images, "icdar2015", form="icdar2015")
    pairs = paired_words(images, read)
    for cause, part in (("outlines", "polygon"), ("texts", "text")):
        reported = sum(count for loss, count in losses.items() if loss.startswith(cause))
        assert reported == sum(getattr(old, part) != getattr(new, part) for old, new in pairs)
    assert [new.ignore for _, new in pairs] == [old.ignore for old, _ in pairs]


@given(datasets(arcs, texts))
def test_bezier_curves_follow_a_curved_word(tmp_path_factory, images):
    read, _ = round_trip(tmp_path_factory.mktemp("set"), images, "coco-bezier")
    for old, new in paired_words(images, read):
        assert (new.text, new.ignore, new.polygon[0]) == (old.text, old.ignore, old.polygon[0])
        # Each outline is made of chords, which fall short of the arc by up to 1.8 and 1.3 pixels.
        assert shapely.hausdorff_distance(shapely.LinearRing(old.polygon), shapely.LinearRing(new.polygon)) < 3.1


@given(arcs)
def test_the_quick_way_to_a_words_edges_agrees_with_the_search(polygon):
    edges, directed = edges_of(Label(polygon, "curved"))
    assert directed
    assert edges == pytest.approx(ribbon.from_polygon(np.array(polygon), 6)[0])


@pytest.mark.parametrize(
    ("text", "is_plain"),
    [('"Fresh"', True), ("Chinese, Thai", True), ("Latin,Quarter", False), ("####a", False), ("1,2,3", False)],
)
def test_icdar_is_read_back_unaided_or_says_that_it_cannot_be(tmp_path, text, is_plain):
    words = (Label(BOX, text),) * 2
    (image,), losses = round_trip(
        tmp_path, [LabelledImage("a.jpg", words)], "icdar2015", form=None if is_plain else "icdar2015"
    )
    assert image.words == words
    assert ["--from icdar2015" in loss for loss in losses] == ([] if is_plain else [True])


def test_icdar_gets_the_turned_rectangle_round_a_curved_word(tmp_path):
    polygon = ((100, 10), (104, 40), (104, 70), (100, 100), (80, 100), (84, 70), (84, 40), (80, 10))
    (image,), _ = round_trip(tmp_path, [LabelledImage("a.jpg", (Label(polygon, "Down"),))], "icdar2015")
    assert image.words[0].polygon == ((104, 10), (104, 100), (80, 100), (80, 10))


@pytest.mark.parametrize("form", ["coco-polygons", "coco-bezier"])
def test_coco_has_the_keys_that_adelaidet_trains_on(tmp_path, form):
    write_dataset(Dataset(tmp_path, (LabelledImage("a.jpg", (Label(BOX[::-1], "Hé"),)),)), tmp_path / "a.json", form)
    (record,) = json.loads((tmp_path / "a.json").read_text("utf-8"))["annotations"]
    top, bottom = np.reshape(record.get("polys") or record["bezier_pts"], (2, -1, 2))
    assert (record["rec"], record["bbox"]) == ([40, 95] + [96] * 23, [10, 20, 80, 20])
    assert top == pytest.approx(np.linspace(BOX[0], BOX[1], len(top)), abs=0.01)
    assert bottom == pytest.approx(np.linspace(BOX[2], BOX[3], len(top)), abs=0.01)


@pytest.mark.parametrize(
    ("form", "word", "loss"),
    [
        ("paddleocr", Label(BOX, "*"), "become don't-care"),
        ("paddleocr", Label(BOX, "a", score=0.5), "score is left out"),
        ("labelstudio", Label(BOX, "blurred", True), "text is left out"),
        ("labelstudio", Label(BOX, "a", script="Latin"), "script is left out"),
        ("coco-polygons", Label(BOX, "é"), "`rec` lacks"),
        ("coco-bezier", Label(arc(10, 5, 0), "round"), "curves miss"),
        ("coco-bezier", Label(BOX[::-1], "back"), "a guess"),
    ],
)
def test_a_writer_reports_what_it_could_not_keep(tmp_path, form, word, loss):
    sign("A").save(tmp_path / "a.png")
    _, losses = round_trip(tmp_path, [LabelledImage("a.png", (word, Label(BOX, "plain")))], form)
    assert [(loss in cause, count) for cause, count in losses.items()] == [(True, 1)]


@pytest.mark.parametrize("form", FORMATS)
def test_pictures_of_one_name_come_back_with_their_own_labels(tmp_path, form):
    names = ("a.png", "more/a.png")
    (tmp_path / "more").mkdir()
    for name in names:
        sign(name).save(tmp_path / name)
    read, _ = round_trip(tmp_path, [LabelledImage(name, (Label(BOX, name),)) for name in names], form)
    assert [image.found_at.read_bytes() for image in read] == [(tmp_path / name).read_bytes() for name in names]
    assert tuple(image.words[0].text for image in read) == names


def test_each_page_of_a_document_becomes_a_picture_for_other_tools(tmp_path):
    sign("A").save(tmp_path / "scan.tif", save_all=True, append_images=[sign("B", (100, 50))])
    read, _ = round_trip(tmp_path, [LabelledImage("scan.tif", (), page=page) for page in (1, 2)], "labelstudio")
    assert [(image.found_at.name, image.width) for image in read] == [("scan.page1.png", 480), ("scan.page2.png", 100)]


def test_a_name_that_leads_outside_is_written_inside(tmp_path):
    (tmp_path / "set").mkdir()
    sign("A").save(tmp_path / "a.png")
    round_trip(tmp_path / "set", [LabelledImage("../a.png", ())], "textspot")
    written = sorted(path.relative_to(tmp_path / "set").as_posix() for path in (tmp_path / "set").rglob("*.*"))
    assert written == ["out/images/a.png", "out/labels.jsonl"]


@pytest.mark.parametrize(
    ("form", "second", "message"),
    [
        ("labelstudio", LabelledImage("b.jpg", ()), "needs the size of b.jpg"),
        ("icdar2015", LabelledImage("a.png", ()), "would share gt_a.txt"),
        ("textspot", LabelledImage("a.jpg", ()), "is labelled in"),
        ("textspot", LabelledImage("b.jpg", (Label(BOX, "\ud800"),)), "not valid Unicode"),
    ],
)
def test_a_failed_write_leaves_nothing(tmp_path, form, second, message):
    with pytest.raises(LabelError, match=message):
        write_dataset(Dataset(tmp_path, (LabelledImage("a.jpg", (), 9, 9), second)), tmp_path / "new/out", form)
    assert not list(tmp_path.iterdir())
