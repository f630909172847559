"""Each reader, on the same two words: `Joe's "Café", 2` in a box, and a don't-care one."""

import base64
import gzip
import json

import numpy as np
import pytest
from pictures import encoded, sign

from textspot import LabelError
from textspot.data.dataset import Label
from textspot.data.scripts import only_script
from textspot.data.sources import open_dataset

TEXT = 'Joe\'s "Café", 2'
BOX, OTHER = ((10, 20), (90, 20), (90, 40), (10, 40)), ((10, 50), (30, 50), (30, 60), (10, 60))
WORDS = (Label(BOX, TEXT), Label(OTHER, "", True))
FLAT, OTHER_FLAT = (np.ravel(points).tolist() for points in (BOX, OTHER))
LINE, OTHER_LINE = (",".join(map(str, numbers)) for numbers in (FLAT, OTHER_FLAT))
CURVE, GABLE = "10,10,50,5,90,10,90,40,50,35,10,40", "10,10,50,5,90,10,90,40,10,40"
ESCAPED = TEXT.replace('"', '\\"')


def as_json(document):
    return json.dumps(document, ensure_ascii=False, indent=1)


def region(name, x, y, width, height, text, rotation=0):
    shape = {"x": x, "y": y, "width": width, "height": height, "rotation": rotation}
    shared = {"id": name, "original_width": 200, "original_height": 100}
    return [shared | {"value": shape}, shared | {"value": shape | {"text": [text]}}]


def coco(*annotations):
    listed = [{"image_id": 0} | annotation for annotation in annotations]
    return as_json({"images": [{"id": 0, "file_name": "a.jpg"}], "annotations": listed})


PADDLE = [{"transcription": TEXT, "points": BOX}, {"transcription": "*", "points": OTHER}]
HIERTEXT = [{"vertices": BOX, "text": TEXT, "legible": True}, {"vertices": OTHER, "text": "", "legible": False}]
REGIONS = region("r", 5, 20, 40, 20, TEXT) + region("s", 5, 50, 10, 10, "###")
FILES = {
    "textspot": (
        "labels.jsonl",
        json.dumps({"image": "a.jpg", "words": [{"polygon": BOX, "text": TEXT}, {"polygon": OTHER, "ignore": True}]}),
    ),
    "icdar2015": ("gt_a.txt", f"{LINE},{TEXT}\n{OTHER_LINE},###"),
    "icdar2013": ("gt_a.txt", f'10, 20, 90, 40, "{ESCAPED}"\n10 50 30 60 "###"'),
    "mlt": ("gt_a.txt", f"{LINE},Latin,{TEXT}\n{OTHER_LINE},None,###"),
    "ctw1500-txt": ("a.txt", f"{LINE},####{TEXT}\n{OTHER_LINE},#######"),
    "totaltext-txt": (
        "poly_gt_a.txt",
        "x: [[10 90 90\n  10]], y: [[ 20  20 40 40]], ornt: [u'h'], transcriptions: [u'Joe\\'s \"Caf\\xe9\", 2']\n"
        "x: [[10 30 30 10]], y: [[50 50 60 60]], ornt: [u'#'], transcriptions: [u'#']",
    ),
    "ctw1500-xml": (
        "a.xml",
        f'<Annotataions><image file="a.jpg">\n<box><label>\n\t{TEXT}\n</label><segs>\n\t{LINE}\n</segs></box>\n'
        f"<box><label>###</label><segs>{OTHER_LINE}</segs></box></image></Annotataions>",
    ),
    "cvat-xml": (
        "annotations.xml",
        '<?xml version="1.0" encoding="utf-8"?>\n<annotations><meta><attribute><name>font</name>'
        '<input_type>select</input_type></attribute></meta>\n<image name="a.jpg">\n'
        f'<polygon points="10,20;90,20;90,40;10,40"><attribute name="Reads">{TEXT}</attribute>'
        '<attribute name="font">bold</attribute></polygon>\n<box xtl="10" ytl="50" xbr="30" ybr="60">'
        '<attribute name="Text">###</attribute></box></image></annotations>',
    ),
    "paddleocr": ("Label.txt", f"a.jpg\t{json.dumps(PADDLE, ensure_ascii=False)}"),
    "coco-polygons": (
        "set.json",
        coco({"segmentation": [FLAT], "transcription": TEXT}, {"bbox": [10, 50, 20, 10], "iscrowd": 1}),
    ),
    "labelstudio": (
        "export.json",
        as_json([{"data": {"ocr": "/data/upload/3/0a1b2c3d-a.jpg"}, "annotations": [{"result": REGIONS}]}]),
    ),
    "labelme": (
        "a.json",
        as_json(
            {
                "imagePath": "a.jpg",
                "shapes": [
                    {"label": TEXT, "points": BOX, "shape_type": "polygon"},
                    {"label": "###", "points": [[30, 50], [10, 60]], "shape_type": "rectangle"},
                ],
            }
        ),
    ),
    "mmocr": (
        "train.json",
        as_json(
            {
                "data_list": [
                    {
                        "img_path": "a.jpg",
                        "instances": [{"polygon": FLAT, "text": TEXT}, {"bbox": [10, 50, 30, 60], "ignore": True}],
                    }
                ]
            }
        ),
    ),
    "doctr": ("labels.json", as_json({"a.jpg": {"polygons": {"words": [BOX, OTHER]}, "labels": [TEXT, "###"]}})),
    "rects": (
        "a.json",
        as_json(
            {
                "chars": [{"points": FLAT, "transcription": "J", "ignore": 0}],
                "lines": [
                    {"points": FLAT, "transcription": TEXT, "ignore": 0},
                    {"points": OTHER_FLAT, "transcription": "###", "ignore": 1},
                ],
            }
        ),
    ),
    "art": (
        "train_labels.json",
        as_json({"a": [{"points": BOX, "transcription": TEXT}, {"points": OTHER, "illegibility": True}]}),
    ),
    "funsd": (
        "a.json",
        as_json(
            {"form": [{"words": [{"box": [10, 20, 90, 40], "text": TEXT}, {"box": [10, 50, 30, 60], "text": ""}]}]}
        ),
    ),
    "textocr": (
        "set.json",
        as_json(
            {
                "imgs": {"7": {"filename": "a.jpg"}},
                "anns": {
                    "1": {"image_id": "7", "points": FLAT, "utf8_string": TEXT},
                    "2": {"image_id": "7", "points": OTHER_FLAT, "utf8_string": "."},
                },
            }
        ),
    ),
    "hiertext": (
        "train.jsonl",
        as_json({"annotations": [{"image_id": "a", "paragraphs": [{"lines": [{"words": HIERTEXT}]}]}]}),
    ),
}
every_format = pytest.mark.parametrize("form", FILES)


@pytest.fixture
def read(tmp_path):
    """Saves a file in a folder, and opens the folder."""

    def save_and_open(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return open_dataset(tmp_path, **options)

    return save_and_open


def words_of(dataset):
    return tuple(Label(w.polygon, w.text, w.ignore) for image in dataset.images for w in image.words)


@every_format
def test_each_format_is_found_and_read(read, form):
    dataset = read(*FILES[form])
    assert (dataset.form, words_of(dataset)) == (form, WORDS)
    assert [image.image for image in dataset.images] == ["a.png" if form == "funsd" else "a.jpg"]


@every_format
def test_a_file_as_people_save_it_gives_the_same_labels(tmp_path, form):
    name, content = FILES[form]
    (folder := tmp_path / "nhãn 标签").mkdir()
    (folder / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    (folder / f"._{name}").write_bytes(b"\0\5\26\7")
    stem, suffix = name.split(".")
    saved = "\ufeff\r\n" + "".join(f"  {line} \r\n\r\n" for line in content.split("\n"))
    (folder / f"{stem}.{suffix.upper()}").write_bytes(saved.encode())
    assert words_of(open_dataset(folder)) == WORDS


@every_format
def test_decimal_coordinates_are_kept(read, form):
    name, content = FILES[form]
    old, new = ('"width": 40', '"width": 40.25') if form == "labelstudio" else ("90", "90.5")
    assert words_of(read(name, content.replace(old, new)))[0].polygon[1] == (90.5, 20)


@every_format
def test_a_coordinate_that_is_no_number_is_named_with_its_place(read, form):
    name, content = FILES[form]
    old, new = ("50", "5o") if name.endswith((".txt", ".xml")) and form != "paddleocr" else (" 50", ' "5o"')
    with pytest.raises(LabelError, match=rf"{name}(:\d+|: .*[2s]): .*'5o' is not a finite number.* Expected "):
        read(name, content.replace(old, new))


@pytest.mark.parametrize("form", [form for form, (name, _) in FILES.items() if not name.endswith(".txt")])
def test_a_file_cut_short_is_named_with_its_line(read, form):
    name, content = FILES[form]
    with pytest.raises(LabelError, match=rf"{name}:\d+: not valid"):
        read(name, content[:-30])


@pytest.mark.parametrize("line", ["10,20,90,20,90,40,10,Open", "10,20,90,20,90,40,10,1996", "Open"])
def test_a_line_short_of_a_coordinate_is_not_misread(read, line):
    with pytest.raises(LabelError, match=r"gt_a.txt:3: .* Expected x1,y1,x2,y2,x3,y3,x4,y4,text"):
        read("gt_a.txt", f"{LINE},One\n\n{line}\n")


def test_text_in_another_encoding_is_named(read):
    with pytest.raises(LabelError, match=r"gt_a.txt:2: not UTF-8"):
        read("gt_a.txt", f"{LINE},Tea\n{LINE},Café".encode("cp1252"))


@pytest.mark.parametrize(
    "text",
    [
        "Hello,world",
        "1,000",
        "4,50",
        "1,000,000",
        "1,234,567 won",
        "Chinese, Thai",
        '"Open"',
        "Latin",
        "a,",
        "list []",
        "x: [1]",
        "12",
    ],
)
def test_icdar_text_that_looks_like_another_dialect_stays_text(read, text):
    assert words_of(read("gt_a.txt", f"{LINE},{text}")) == (Label(BOX, text),)


def test_a_spreadsheets_empty_rows_and_exponents_change_nothing(read):
    content = FILES["mlt"][1].replace("10,20", "1.0E+01,20").replace("\n", "\n,,,,,,,,,\n")
    assert words_of(read("gt_a.txt", content)) == WORDS


def test_commas_after_most_texts_are_not_taken_for_text_unasked(read):
    content = f"{LINE},One,\n{LINE},###,\n{LINE},Two,three\n"
    with pytest.raises(LabelError, match="most texts end in a comma"):
        read("gt_a.txt", content)
    assert words_of(read("gt_a.txt", content, form="icdar2015"))[0].text == "One,"


def test_from_overrides_the_format_found(read):
    assert words_of(read("gt_a.txt", f"{LINE},Latin,Quarter", form="icdar2015"))[0].text == "Latin,Quarter"


def test_vintext_names_its_images_by_number(read):
    (image,) = read("gt_12.txt", f"{LINE},PHỞ,\n").images
    assert (image.image, image.words[0].text) == ("im0012.jpg", "PHỞ,")


def sizes_and_texts(dataset):
    return [(len(word.polygon), word.text) for word in words_of(dataset)]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([f"{CURVE},1996", f"{LINE},Tea, milk"], [(6, "1996"), (4, "Tea, milk")]),
        ([f"{LINE},Open"] * 12 + [f"{CURVE},Curved"], [(4, "Open")] * 12 + [(6, "Curved")]),
        ([f"{GABLE},Five"] * 3, [(5, "Five")] * 3),
        ([GABLE] * 3, [(5, "")] * 3),
        ([CURVE, LINE, f"{LINE},4,50"], [(6, ""), (4, ""), (5, "")]),
        ([f"{LINE},4,50"] * 3, [(4, "4,50")] * 3),
        ([f"{CURVE},Curved", f"{LINE},4,50", f"{LINE},1,000"], [(6, "Curved"), (4, "4,50"), (4, "1,000")]),
        ([f"{CURVE},1,000,000", f"{CURVE},1,000", f"{CURVE},4,950"], [(6, "1,000,000"), (6, "1,000"), (6, "4,950")]),
        ([f'{LINE},"Fresh"', f'{LINE},"Bread"'], [(4, '"Fresh"'), (4, '"Bread"')]),
        ([f'{LINE}.0,"Fresh"', f'{LINE}.0,"Bread"'], [(4, "Fresh"), (4, "Bread")]),
        ([f"{LINE},Hello, world"] * 3, [(4, "Hello, world")] * 3),
        ([f"{LINE},Latin,Tea".replace(",", ", ")], [(4, "Tea")]),
    ],
)
def test_coordinates_end_where_the_text_begins(read, lines, expected):
    assert sizes_and_texts(read("gt_a.txt", "\n".join(lines))) == expected


def test_one_curved_word_in_the_last_of_many_files_is_seen(read, tmp_path):
    for number in range(250):
        (tmp_path / f"gt_{number}.txt").write_text(f"{LINE},Open\n" * 20)
    assert sizes_and_texts(read("gt_999.txt", f"{CURVE},Curved"))[-1] == (6, "Curved")


@pytest.mark.parametrize(
    ("content", "form", "message"),
    [
        (f"{LINE},Open\n{LINE},1,2,3,4,5", None, "2: .*--from icdar2015 or --from polygon-txt"),
        (f"{LINE},Chinese,Thai", None, "1: .*--from icdar2015 or --from mlt"),
        (f"{CURVE},Curved\n{CURVE}", None, "2: 10,40 may be a point or belong to the text"),
        (f"{CURVE},Curved\n{LINE}", None, "2: 10,40 may be a point"),
        (f"{CURVE},Curved\n{LINE},12,100,500", None, "2: 12,100 may be a point"),
        (f"{LINE},4,50", "polygon-txt", "1: 4,50 may be a point"),
    ],
)
def test_a_line_with_two_readings_is_refused(read, content, form, message):
    with pytest.raises(LabelError, match=f"gt_a.txt:{message}"):
        read("gt_a.txt", content, form=form)


def test_ctw1500s_first_release_gives_offsets_from_a_box(read):
    (word,) = words_of(read("1001.txt", "100,200,113,213," + ",".join(f"{n},{n}" for n in range(14))))
    assert word.polygon == tuple((100 + n, 200 + n) for n in range(14))


@pytest.mark.parametrize("rows", [0, 1, 2])
def test_matlab_cells_of_any_row_count(tmp_path, rows):
    scipy_io = pytest.importorskip("scipy.io")
    cells = np.empty((rows, 6), object)
    for row, word in zip(cells, WORDS, strict=False):
        xs, ys = np.array(word.polygon, np.int16).T
        row[:] = "x:", xs, "y:", ys, word.text or "#", "h"
    scipy_io.savemat(tmp_path / "poly_gt_a.mat", {"polygt": cells}, do_compression=True)
    assert words_of(open_dataset(tmp_path)) == WORDS[:rows]


def test_hiertext_is_read_from_gzip(read):
    assert words_of(read("train.jsonl.gz", gzip.compress(FILES["hiertext"][1].encode()))) == WORDS


def test_bezier_curves_are_sampled_and_rec_is_spelt(read):
    controls = [0, 30, 0, 0, 70, 0, 70, 30, 60, 40, 60, 20, 10, 20, 10, 40]
    (word,) = words_of(read("set.json", coco({"bezier_pts": controls, "rec": [40, 73, 0, 95] + [96] * 21})))
    assert (word.text, len(word.polygon), word.polygon[7:9]) == ("Hi \ufffd", 16, ((70, 30), (60, 40)))
    assert word.polygon[1] == pytest.approx((70 * 19 / 343, 30 * 217 / 343), abs=0.01)  # at t = 1/7


def test_polys_spread_round_a_quadrilateral_become_its_corners(read):
    points = np.concatenate([np.linspace(BOX[side], BOX[(side + 1) % 4], 4, endpoint=False) for side in range(4)])
    assert words_of(read("set.json", coco({"polys": points.ravel().tolist(), "rec": [33]}))) == (Label(BOX, "A"),)


def test_rec_in_another_table_needs_its_alphabet(read, tmp_path):
    content = coco({"polys": FLAT, "rec": [2, 0, 1] + [4] * 22})
    with pytest.raises(LabelError, match=r"annotation 1: .*textspot data convert --alphabet"):
        read("set.json", content)
    (tmp_path / "alphabet").write_text("a\nb\nç\n", "utf-8")
    assert words_of(read("set.json", content, alphabet=tmp_path / "alphabet"))[0].text == "çab"


def test_label_studio_turns_a_rectangle_about_its_top_left(read):
    task = {"data": {"ocr": "a.jpg"}, "predictions": [{"result": region("r", 50, 10, 20, 10, "Down", rotation=90)}]}
    assert words_of(read("a.json", as_json([task])))[0].polygon == ((100, 10), (100, 50), (90, 50), (90, 10))


def test_label_studio_prefers_a_person_and_counts_the_tasks_without_one(read, caplog):
    guess, corrected = ({"result": region("r", 5, 20, 40, 20, text)} for text in ("0pen", "Open"))
    tasks = [
        {"data": {"ocr": "a.jpg"}, "predictions": [guess], "annotations": [corrected, guess | {"was_cancelled": True}]},
        {"data": {"ocr": "b.jpg"}, "predictions": [12], "annotations": []},
    ]
    assert words_of(read("export.json", as_json(tasks))) == (Label(BOX, "Open"),)
    assert "nobody has labelled them: 1" in caplog.text


def test_cvat_turns_a_box_about_its_centre(read):
    box = '<box xtl="10" ytl="20" xbr="90" ybr="40" rotation="90"/>'
    (word,) = words_of(read("a.xml", f'<annotations><image name="a.jpg">{box}</image></annotations>'))
    assert word.polygon == ((60, -10), (60, 70), (40, 70), (40, -10))


@pytest.mark.parametrize(
    "doctype", ['[<!ENTITY e "expanded">]', '[<!ENTITY e SYSTEM "secret.txt">]', 'SYSTEM "secret.txt"']
)
def test_xml_entities_are_not_expanded(read, doctype):
    with pytest.raises(LabelError, match=r"a.xml:\d: .*entities are never expanded"):
        read("a.xml", f"<!DOCTYPE a {doctype}>\n" + FILES["ctw1500-xml"][1].replace("###", "&e;"))


def test_doctr_corners_in_any_order_make_a_box(read):
    assert words_of(read("labels.json", as_json({"a.jpg": {"polygons": [[BOX[n] for n in (2, 0, 1, 3)]]}}))) == (
        Label(BOX, ""),
    )


def test_labelme_gives_its_embedded_picture_and_counts_other_shapes(read, caplog):
    picture = encoded(sign("A"))
    shapes = [{"label": "dot", "points": [[1, 2]], "shape_type": "point"}]
    document = {"imagePath": "a.png", "imageData": base64.b64encode(picture).decode(), "shapes": shapes}
    dataset = read("a.json", as_json(document))
    assert dataset.path_of(dataset.images[0]).read_bytes() == picture
    assert "point shapes left out, as they are not rectangles or polygons: 1" in caplog.text


def test_one_script_is_kept_by_its_name_or_else_by_its_letters(read):
    lines = ["Latin,Tea", "Arabic,12", "Japanese,茶", "english,Café", "english,чай"]
    dataset = read("gt_a.txt", "".join(f"{LINE},{line}\n" for line in lines))
    assert [w.text for w in words_of(only_script(dataset, "latin")) if not w.ignore] == ["Tea", "Café"]
    assert len(words_of(only_script(dataset, "Chinese"))) == 5
    with pytest.raises(LabelError, match="'Latim' is not one of these scripts"):
        only_script(dataset, "Latim")
