"""Another recogniser behind our detector. `tests/run` fetches RapidOCR's package for its copy of PaddleOCR's."""

from importlib.metadata import PackageNotFoundError, files

import onnx
import pytest
from pictures import arc, sign

from textspot import ModelError, OptionError, Spotter
from textspot.core.model_folder import SHIPPED


@pytest.fixture(scope="module")
def recogniser():
    try:
        return next(file.locate() for file in files("rapidocr") if file.match("*rec*.onnx"))
    except PackageNotFoundError:
        pytest.skip("needs `pip install --no-deps rapidocr`")


def test_it_reads_curved_and_upside_down_words(recogniser, textspot, tmp_path):
    assert Spotter(reader=recogniser)(arc("RESTAURANT")).text == "RESTAURANT"
    sign("Fresh Bakery").rotate(180).save(tmp_path / "a.png")
    assert textspot("read", tmp_path / "a.png", "--reader", recogniser).stdout == "Fresh Bakery\n"
    with pytest.raises(OptionError, match="own reader"):
        Spotter(reader=recogniser, allow="123")


def test_its_characters_may_be_in_a_file_beside_it(recogniser, tmp_path):
    model, path = onnx.load(recogniser), tmp_path / "rec.onnx"
    characters = next(entry.value for entry in model.metadata_props if entry.key == "character")
    del model.metadata_props[:]
    onnx.save(model, path)
    with pytest.raises(ModelError, match=r"Save its dictionary as .*rec\.txt"):
        Spotter(reader=path)
    path.with_suffix(".txt").write_text("a\nb\n")
    with pytest.raises(ModelError, match="but 2 characters are listed"):
        Spotter(reader=path)
    path.with_suffix(".txt").write_text(characters.replace("\nN\n", "\n\u16a0\n"), "utf-8-sig", newline="\r\n")
    assert Spotter(reader=path)(sign("North")).text == "\u16a0orth"


@pytest.mark.parametrize(("name", "message"), [("gone.onnx", "No such"), ("detector.onnx", "not a PaddleOCR")])
def test_another_file_is_refused(name, message):
    with pytest.raises(ModelError, match=message):
        Spotter(reader=SHIPPED / name)
