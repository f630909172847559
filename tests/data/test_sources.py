"""Folders, files and zips, and the pictures that their labels mean."""

import gzip
import json
import re
import zipfile

import pytest
from pictures import encoded, sign

from textspot import LabelError
from textspot.data.finder import Finder
from textspot.data.photos import Photos
from textspot.data.sources import in_parts, open_dataset

LINE = "10,20,90,20,90,40,10,40,Open\n"


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def pictures(dataset, root):
    return [image.found_at and image.found_at.relative_to(root).as_posix() for image in dataset.images]


def test_every_public_sample_gives_its_counts(repository):
    folder = repository.parent / "shared" / "formats"
    if not folder.is_dir():
        pytest.skip("needs the label samples in ../shared/formats")
    rows = re.findall(r"\| (\S+) \| [^|]+ \| (\d+) \| (\d+) \| (\d+) \|", (folder / "README.md").read_text("utf-8"))
    assert len(rows) == 20
    for name, *counts in rows:
        images = open_dataset(folder / name).images
        words = [word for image in images for word in image.words]
        assert (name, len(images), len(words), sum(word.ignore for word in words)) == (name, *map(int, counts))


@pytest.mark.parametrize(
    ("source", "labels", "others", "expected"),
    [
        (".", "gt/gt_a.txt", ["img/A.JPG"], "img/A.JPG"),
        ("gt", "gt/gt_a.txt", ["img/a.png"], "img/a.png"),
        ("gt/gt_a.txt", "gt/gt_a.txt", ["img/a.png"], "img/a.png"),
        ("labels", "labels/gt_7.txt", ["train_images/im0007.jpg"], "train_images/im0007.jpg"),
        ("test_gt", "test_gt/gt_a.txt", ["training_images/a.jpg", "test_images/a.jpg"], "test_images/a.jpg"),
        ("test_gt", "test_gt/gt_a.txt", ["training_images/a.jpg"], None),
        ("validation", "validation/gt_a.txt", ["training_images/a.jpg"], None),
        (".", "gt_a.txt", ["one/a.jpg", "two/a.jpg"], None),
        (".", "setA/gt/gt_a.txt", ["setB/img/a.jpg"], None),
        (".", "gt/setA/gt_a.txt", ["img/setB/a.jpg"], None),
        (".", "Groundtruth/Polygon/Train/gt_a.txt", ["Images/Train/a.jpg"], "Images/Train/a.jpg"),
    ],
)
def test_pictures_are_found_near_their_labels_but_never_guessed(tmp_path, source, labels, others, expected):
    lay_out(tmp_path, {labels: LINE} | dict.fromkeys(others, ""))
    assert pictures(open_dataset(tmp_path / source), tmp_path) == [expected]


def test_a_picture_goes_to_the_labels_that_name_it_best(tmp_path):
    lay_out(tmp_path, {"Label.txt": "C:\\old\\day\\a.jpg\t[]\nC:\\old\\night\\a.jpg\t[]\n", "day/a.jpg": ""})
    assert pictures(open_dataset(tmp_path), tmp_path) == ["day/a.jpg", None]


def test_a_picture_of_another_set_is_not_taken(tmp_path):
    lay_out(tmp_path, {"setA/Label.txt": "imgs/1.jpg\t[]", "setB/Label.txt": "imgs/2.jpg\t[]", "setB/imgs/1.jpg": ""})
    assert pictures(open_dataset(tmp_path), tmp_path) == [None, None]


@pytest.mark.parametrize(
    ("labels", "picture"),
    [("c{}", "c{}"), ("c{}/gt", "c{}/img"), ("gt/c{}", "img/c{}"), ("gt/c{}/left", "img/c{}/left")],
)
def test_many_pictures_of_one_name_are_not_all_compared(tmp_path, monkeypatch, labels, picture):
    present = [f"{picture.format(n)}/frame.jpg" for n in range(50)]
    lay_out(tmp_path, {f"{labels.format(n)}/gt_frame.txt": LINE for n in range(60)} | dict.fromkeys(present, ""))
    compared, fit = [], Finder._fit
    monkeypatch.setattr(Finder, "_fit", lambda *arguments: compared.append(1) or fit(*arguments))
    assert pictures(open_dataset(tmp_path), tmp_path) == present + [None] * 10
    assert len(compared) <= 60


def test_pictures_elsewhere_can_be_given(tmp_path):
    lay_out(tmp_path, {"set/gt_a.txt": LINE, "set/a.jpg": "", "far/a.jpg": ""})
    assert pictures(open_dataset(tmp_path / "set", images=tmp_path / "far"), tmp_path) == ["far/a.jpg"]


def test_an_empty_file_is_an_image_without_words_and_a_readme_is_passed_over(tmp_path):
    lay_out(tmp_path, {"img10.txt": LINE, "img2.txt": "", "readme.txt": "Taken in May."})
    assert [(i.image, len(i.words)) for i in open_dataset(tmp_path).images] == [("img2.jpg", 0), ("img10.jpg", 1)]


def test_a_wholly_broken_file_among_good_ones_is_an_error(tmp_path):
    lay_out(tmp_path, {"img1.txt": LINE, "img2.txt": "to do"})
    with pytest.raises(LabelError, match=r"img2.txt:1: "):
        open_dataset(tmp_path)


@pytest.mark.parametrize(
    ("suffix", "good", "broken", "other"),
    [
        ("json", '{"imagePath": "cat.jpg", "shapes": []}', '{"version": "5", "fla', '{"year": 2020}'),
        ("json", '{"imagePath": "cat.jpg", "shapes": []}', "", "[]"),
        ("jsonl", '{"image": "cat.jpg", "words": []}', '{"image": "do', '{"step": 1}\n{"step": 2}'),
        (
            "xml",
            '<annotations><image name="cat.jpg"><box xtl="1" ytl="1" xbr="9" ybr="9"/></image></annotations>',
            "<annotations><me",
            "<a><b/></a>",
        ),
        ("txt", LINE, "10,20,9", "2020"),
    ],
)
def test_a_file_cut_before_it_shows_its_format_is_an_error(tmp_path, suffix, good, broken, other):
    lay_out(tmp_path, {f"cat.{suffix}": good, f"notes.{suffix}": other})
    assert len(open_dataset(tmp_path).images) == 1
    lay_out(tmp_path, {f"dog.{suffix}": broken})
    with pytest.raises(LabelError, match=rf"dog.{suffix}:1: "):
        open_dataset(tmp_path)


def test_two_formats_in_one_folder_need_a_choice(tmp_path):
    lay_out(tmp_path, {"gt_a.txt": LINE, "b.json": json.dumps({"imagePath": "b.jpg", "shapes": []})})
    with pytest.raises(LabelError, match=r"several formats: labelme .* icdar2015 .*textspot data convert --from"):
        open_dataset(tmp_path)
    assert [image.image for image in open_dataset(tmp_path, form="labelme").images] == ["b.jpg"]


def test_training_gets_its_pictures_from_a_zip(tmp_path):
    files = {"set\\gt\\gt_é.txt": LINE, "set/img/é.png": encoded(sign("Open")), "__MACOSX/set/gt_b.txt": "junk"}
    photos = Photos.prepare(in_parts(zipped(tmp_path / "set.ZIP", files), tmp_path), tmp_path)
    assert (len(photos), photos[0].pixels.shape, photos[0].outlines.texts) == (1, (240, 480, 3), ("Open",))


def test_an_error_in_a_zip_names_the_zip(tmp_path):
    with pytest.raises(LabelError, match=r"set.zip.gt_a.txt:2: "):
        open_dataset(zipped(tmp_path / "set.zip", {"gt_a.txt": LINE + "1,2"}))


@pytest.mark.parametrize("name", ["../../gt_b.txt", "..\\..\\gt_b.txt", "{folder}/gt_b.txt"])
def test_a_zip_entry_cannot_leave_its_folder(tmp_path, name):
    archive = zipped(tmp_path / "set.zip", {"gt_a.txt": LINE, name.format(folder=tmp_path): LINE})
    with pytest.raises(LabelError, match="points outside the zip"):
        open_dataset(archive, cache=tmp_path / "cache")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["set.zip"]


def test_what_unpacks_to_far_more_than_labels_do_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("textspot.data.label_file._ALWAYS_UNPACKED_BYTES", 1000)
    (tmp_path / "set.jsonl.gz").write_bytes(gzip.compress(bytes(10**6)))
    for path in (zipped(tmp_path / "set.zip", {"gt_a.txt": bytes(10**6)}), tmp_path / "set.jsonl.gz"):
        with pytest.raises(LabelError, match="limit"):
            open_dataset(path)


def test_a_damaged_zip_is_named(tmp_path):
    (tmp_path / "set.zip").write_bytes(b"PK not really")
    with pytest.raises(LabelError, match=r"set.zip: the zip cannot be unpacked"):
        open_dataset(tmp_path / "set.zip")
