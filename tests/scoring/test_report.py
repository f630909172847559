import re
from html.parser import HTMLParser

from PIL import Image
from scoring.scenes import images, word

from textspot.data.dataset import Dataset, LabelledImage
from textspot.scoring import evaluate, write_report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def attributes(self, tag, name):
        return [attributes[name] for found, attributes in self.tags if found == tag]


def report(folder, labels, predictions, protocol="plain"):
    write_report(folder / "report.html", evaluate(labels, predictions, protocol), Dataset(folder, tuple(labels)))
    return Page(folder / "report.html")


def test_the_worst_images_come_first_with_their_errors_drawn(tmp_path, caplog):
    Image.new("RGB", (1000, 50)).save(tmp_path / "2.jpg")
    busy = [word("open"), word("hall", 200), word("exit", 400), word("", 600, ignore=True)]
    labels = images([word("open")], [word("hall")], busy)
    page = report(
        tmp_path, labels, images([word("open")], [word("hal1")], [busy[0], word("hal1", 200), word("x", 800)])
    )
    assert [text for text in page.texts if ".jpg" in text] == [
        "2.jpg: 1 right, of 3 labels and 3 predictions",
        "1.jpg: 0 right, of 1 labels and 1 predictions (no picture)",
    ]
    assert page.attributes("polygon", "class") == ["good", "warning", "bad", "muted", "notice", "warning"]
    assert [link[:23] for link in page.attributes("image", "href")] == ["data:image/jpeg;base64,"]
    assert re.search(r"\|hall\|hal1\|2\|.*\|l\|1\|2\|", "|".join(page.texts))
    assert "1.jpg: No such file" in caplog.text


def test_label_text_stays_text(tmp_path):
    text = '</TEXT></SVG><B ID="X">$BODY &AMP; CO</B>'
    labels = [LabelledImage(text, (word(text), word(text, 200), word("\ud800", 400)))]
    page = report(tmp_path, labels, [LabelledImage(text, (word("<I>"),))], "ctw1500")
    assert not {"b", "i"} & {tag for tag, _ in page.tags}
    assert {text, f"{text} → <I>"} <= set(page.texts)


def test_a_perfect_score_has_nothing_to_draw(tmp_path):
    assert report(tmp_path, images([word("a")]), images([word("a")])).texts.count("There are none.") == 2
