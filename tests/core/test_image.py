import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from pictures import encoded, sign
from PIL import Image, ImageOps

from textspot import ImageError
from textspot.core.image import load_image, load_pages

SIGN = sign("EXIT", ink="black")


def png_claiming(width, height):
    data = bytearray(encoded(Image.new("1", (8, 8))))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def distance(pixels):
    return np.abs(pixels.astype(int) - np.asarray(SIGN)).mean()


def test_every_kind_of_source_gives_the_same_pixels(tmp_path):
    SIGN.save(path := tmp_path / "biển.png")
    grey = np.asarray(SIGN.convert("L"))
    for source in (path, str(path), path.read_bytes(), SIGN, np.asarray(SIGN), grey, grey[..., None]):
        assert distance(load_image(source)) == 0


@pytest.mark.parametrize(
    ("form", "mode"),
    [
        ("JPEG", "CMYK"),
        ("JPEG", "L"),
        ("PNG", "P"),
        ("PNG", "RGBA"),
        ("WEBP", "RGB"),
        ("AVIF", "RGB"),
        ("GIF", "P"),
        ("BMP", "RGB"),
        ("TIFF", "LA"),
    ],
)
def test_formats_and_colour_modes(form, mode):
    assert distance(load_image(encoded(SIGN.convert(mode), form))) < 1.5


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_pictures_are_scaled_not_clipped(bits):
    levels = np.asarray(SIGN.convert("L")).astype(np.uint16) << (bits - 8)
    assert distance(load_image(encoded(Image.fromarray(levels)))) == distance(load_image(levels)) == 0


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_turn_is_applied_once_and_the_callers_image_is_left_alone(form):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = encoded(SIGN.rotate(90, expand=True), form, exif=exif)
    opened = Image.open(io.BytesIO(data))
    for source in (data, opened, opened):
        assert distance(load_image(source)) < 1.5


@pytest.mark.parametrize("ink", ["white", "black"])
def test_ink_on_a_transparent_background_can_be_seen(ink):
    picture = Image.new("RGBA", SIGN.size, ink)
    picture.putalpha(sign("EXIT", ink="white", paper="black", mode="L"))
    assert np.ptp(load_image(picture)) == 255


def test_dark_text_beside_a_large_light_emblem_can_be_seen():
    picture = sign("EXIT", ink="black", paper=(0, 0, 0, 0), mode="RGBA")
    picture.paste("yellow", (0, 0, 150, 240))
    assert load_image(picture)[0, -1].min() >= 128


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_turn_works_beside_a_mistyped_tag(orientation):
    exif = Image.Exif()
    exif[0x0112], exif[0x0131] = orientation, "abc"
    wanted = ImageOps.exif_transpose(Image.open(io.BytesIO(encoded(SIGN, "JPEG", exif=exif))))
    mistyped = exif.tobytes().replace(b"\x01\x31\x00\x02", b"\x01\x1a\x00\x02")  # a resolution, as text
    assert mistyped != exif.tobytes()
    assert np.array_equal(load_image(encoded(SIGN, "JPEG", exif=mistyped)), wanted)


def test_a_pdf_may_have_text_before_it():
    data = encoded(SIGN, "PDF")
    assert np.array_equal(load_image(b"\r\n" + data), load_image(data))


@pytest.mark.parametrize("form", ["TIFF", "PDF"])
def test_several_pages_are_read_as_pages_or_refused(form):
    data = encoded(SIGN, form, save_all=True, append_images=[Image.new("RGB", (50, 100), "red")], resolution=200)
    first, second = load_pages(data)
    assert first.shape[1] > first.shape[0]
    assert second[50, 25] == pytest.approx([255, 0, 0], abs=3)
    assert np.array_equal(load_image(data, page=2), second)
    with pytest.raises(ImageError, match="no page 3"):
        load_image(data, page=3)
    with pytest.raises(ImageError, match=r"2 pages.*pages\(\)"):
        load_image(data)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "not a JPEG"),
        (b"hello", "not a JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a JPEG"),
        (b"%PDF-1.4 and no more", "damaged"),
        (encoded(SIGN, "JPEG")[:2000], "cut short"),
        (png_claiming(20_000, 13_000), "250 megapixels"),
        ("no/such.jpg", "no/such.jpg: No such file"),
        (np.zeros((4, 4, 3)), "float64"),
        (np.zeros((3, 9, 9), np.uint8), r"\(3, 9, 9\)"),
        (np.zeros((0, 4, 3), np.uint8), "no pixels"),
        (None, "not NoneType"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_by_cause(source, message):
    with pytest.raises(ImageError, match=message):
        load_image(source)


def test_our_limit_applies_in_place_of_pillows_and_leaves_it_as_it_was(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    for form in ("PNG", "TIFF"):
        assert distance(load_image(encoded(SIGN, form))) == 0
    assert Image.MAX_IMAGE_PIXELS == 100


@pytest.mark.parametrize("resolution", [20, 72, 300, 1200])
def test_a_scanned_page_has_the_pixels_of_its_picture(resolution):
    assert load_image(encoded(sign("Scan"), "PDF", resolution=resolution)).shape == (240, 480, 3)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_ten_bit_colour_gives_the_same_from_file_and_array(suffix):
    levels = np.asarray(sign("Deep", ink="red")).astype(np.uint16) * 4
    assert (load_image(cv2.imencode(suffix, levels[..., ::-1])[1].tobytes()) == sign("Deep", ink="red")).all()
    assert (load_image(np.dstack([levels, np.full((240, 480), 65535, np.uint16)])) == load_image(levels)).all()
    levels[5, 5] = 65535
    assert load_image(levels)[0, 0].min() > 60


def test_a_thumbnail_is_no_page_and_a_pil_image_has_all_its_pages():
    thumbnail = sign("One").resize((48, 24))
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    content = encoded(sign("One"), "TIFF", save_all=True, append_images=[thumbnail, sign("Two")])
    for source in (content, Image.open(io.BytesIO(content))):
        assert [page.shape for page in load_pages(source)] == [(240, 480, 3)] * 2
