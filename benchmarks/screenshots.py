"""Writes a dataset of Chromium screenshots of HTML pages, with each word's box from the DOM."""

import argparse
import random
import shutil
from pathlib import Path

from selenium import webdriver

from textspot.data.dataset import Label, LabelledImage, write_labels

WIDTH, HEIGHT = 1280, 800
_FEWEST_WORDS = 20
# A word runs from space to space, across elements. One that is cut or covered is ignored, as are pictures, controls
# and a list's numbers, which the DOM lacks.
_WORDS = """
const words = [], range = document.createRange(), walker = document.createTreeWalker(document.body, 4);
const add = (b, text, ignore) => words.push({box: [b.left, b.top, b.right, b.bottom], text, ignore});
const inView = b => b.width > 0 && b.bottom > 0 && b.top < innerHeight && b.right > 0 && b.left < innerWidth;
for (let node, open = false; node = walker.nextNode();) {
  range.selectNode(node);
  const parent = node.parentElement, shown = parent.checkVisibility({visibilityProperty: true, opacityProperty: true});
  if (!shown || !inView(range.getBoundingClientRect())) { open &&= !/\\s/.test(node.data); continue; }
  for (let i = 0; i < node.length; i++) {
    range.setStart(node, i); range.setEnd(node, i + 1);
    const b = [...range.getClientRects()].at(-1), last = words.at(-1);
    if (/\\s/.test(node.data[i]) || !b || !inView(b)) { open = false; continue; }
    const hidden = [b.top + 2, b.bottom - 2].every(y => !parent.contains(document.elementFromPoint(b.left + 1, y)))
      || b.top < 0 || b.bottom > innerHeight || b.right > innerWidth;
    if (open && Math.abs(b.left - last.box[2]) < 4 && Math.abs(b.bottom - last.box[3]) < b.height / 2) {
      last.text += node.data[i]; last.box[2] = b.right; last.ignore ||= hidden;
    } else add(b, node.data[i], hidden);
    open = true;
  }
}
for (const element of document.querySelectorAll("img, svg, object, input, select"))
  if (inView(element.getBoundingClientRect())) add(element.getBoundingClientRect(), "", true);
for (const item of document.querySelectorAll("ol > li")) {
  const b = item.getBoundingClientRect();
  if (inView(b)) add(new DOMRect(b.left - 40, b.top, 38, 22), "", true);
}
return words;
"""


def _label(word: dict) -> Label:
    left, top, right, bottom = word["box"]
    return Label(((left, top), (right, top), (right, bottom), (left, bottom)), word["text"], word["ignore"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manuals", nargs="+", type=Path, help="folders of HTML files, which are taken in turn")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, images = random.Random(options.seed), []
    manuals = [
        sorted(page for page in folder.resolve().rglob("*.html") if page.is_file()) for folder in options.manuals
    ]
    (options.output / "images").mkdir(parents=True)
    settings = webdriver.ChromeOptions()
    for option in ("--headless", "--no-sandbox", "--hide-scrollbars", "--host-resolver-rules=MAP * ~NOTFOUND"):
        settings.add_argument(option)
    with webdriver.Chrome(settings, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        size = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        while len(images) < options.count:
            browser.get(chance.choice(manuals[len(images) % len(manuals)]).as_uri())
            browser.execute_script("scrollTo(0, arguments[0] * (document.body.scrollHeight - 800))", chance.random())
            if len(words := browser.execute_script(_WORDS)) >= _FEWEST_WORDS:
                name = f"images/{len(images):03}.png"
                browser.save_screenshot(options.output / name)
                images.append(LabelledImage(name, tuple(map(_label, words)), WIDTH, HEIGHT))
    write_labels(options.output, images)


if __name__ == "__main__":
    main()
