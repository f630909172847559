import pytest
from pictures import arc, sign
from PIL import Image

from textspot.core.alphabet import Alphabet
from textspot.data.check import find_problems
from textspot.data.dataset import Label, LabelledImage, write_labels
from textspot.data.sources import open_dataset

BOX = ((310, 20), (390, 20), (390, 40), (310, 40))
GOOD = LabelledImage("a.png", (Label(BOX, "Café"),), 480, 240)


def problems(*folders):
    return list(find_problems([open_dataset(folder) for folder in folders], Alphabet()))


@pytest.fixture
def folder(tmp_path):
    sign("A").save(tmp_path / "a.png")
    sign("A").save(tmp_path / "copy.bmp")
    sign("B").save(tmp_path / "b.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "a.png").read_bytes()[:400])
    exif = Image.Exif()
    exif[274] = 6
    sign("C").save(tmp_path / "turned.jpg", exif=exif)
    return tmp_path


@pytest.mark.parametrize(
    ("image", "kind"),
    [
        (LabelledImage("gone.png", ()), "missing image"),
        (LabelledImage("cut.png", ()), "unreadable image"),
        (LabelledImage("b.png", (), page=2), "unreadable image"),
        (LabelledImage("b.png", (), 960, 480), "wrong size"),
        (LabelledImage("turned.jpg", GOOD.words, 480, 240), "EXIF turn"),
        (LabelledImage("turned.jpg", GOOD.words), "EXIF turn"),
        (LabelledImage("./a.png", ()), "duplicate entry"),
        (LabelledImage("copy.bmp", ()), "duplicate image"),
        (LabelledImage("b.png", (Label(BOX, "a"), Label(BOX[::-1], "b"))), "duplicate word"),
        (LabelledImage("b.png", (Label(tuple(BOX[n] for n in (0, 1, 3, 2)), "a"),)), "crossed polygon"),
        (LabelledImage("b.png", (Label(BOX[:2], "a"),)), "empty polygon"),
        (LabelledImage("b.png", (Label(BOX[:3], "a"),)), "too few points"),
        (LabelledImage("b.png", (Label(tuple((x + 100, y) for x, y in BOX), "a"),)), "off-image polygon"),
        (LabelledImage("b.png", (Label(BOX, "茶"),)), "outside the alphabet"),
    ],
)
def test_each_fault_is_reported_once_with_its_line(folder, image, kind):
    write_labels(folder, [GOOD, image])
    assert [(problem.kind, problem.where) for problem in problems(folder)] == [(kind, f"{folder / 'labels.jsonl'}:2")]


def test_labels_for_the_upright_picture_are_right(folder):
    write_labels(folder, [GOOD, LabelledImage("turned.jpg", (Label(tuple((y, x) for x, y in BOX), "a"),), 240, 480)])
    assert problems(folder) == []


def test_a_word_with_a_line_of_its_own_is_reported_by_it(folder):
    (folder / "gt_a.txt").write_text("1,1,9,1,9,4,1,4,fine\n\n1,11,999,11,999,14,1,14,long\n")
    assert [problem.where for problem in problems(folder)] == [f"{folder / 'gt_a.txt'}:3"]


def test_a_picture_in_two_splits_is_found_even_if_scaled_and_saved_again(tmp_path):
    for split, pictures in (("train", [sign("A"), arc("SEAL")]), ("val", [arc("SEAL").resize((300, 300)), sign("B")])):
        write_labels(tmp_path / split, [LabelledImage(f"{n}.jpg", ()) for n in range(2)])
        for number, picture in enumerate(pictures):
            picture.save(tmp_path / split / f"{number}.jpg")
    (problem,) = problems(tmp_path / "train", tmp_path / "val")
    assert problem.kind == "shared image"
    assert problem.detail.startswith("0.jpg: it looks the same as 1.jpg")
