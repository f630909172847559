"""The page, in headless Chromium."""

import base64
import shutil

import pytest
from pictures import encoded, sign
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

HAND_OVER = """
const [kind, name, base64] = arguments, data = new DataTransfer();
data.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name));
document.dispatchEvent(
  kind === "drop" ? new DragEvent(kind, { dataTransfer: data }) : new ClipboardEvent(kind, { clipboardData: data }));
"""


@pytest.fixture(scope="module")
def browser():
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("needs Chromium and its driver")
    options = webdriver.ChromeOptions()
    for option in ("--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument(option)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


def wait_for(browser, status):
    WebDriverWait(browser, 30, 0.05).until(lambda _: status in browser.find_element("id", "status").text)


def hand_over(browser, server, kind, name, content):
    browser.get(server)
    browser.execute_script(HAND_OVER, kind, name, base64.b64encode(content).decode())


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_a_photo_is_outlined_and_text_stays_text(browser, server, kind):
    hand_over(browser, server, kind, "<b>a.tif", encoded(sign("Open late\nhere"), "TIFF"))
    wait_for(browser, "<b>a.tif: 3 words")
    assert browser.find_element("id", "text").get_property("value") == "Open late\nhere"
    assert [len(browser.find_elements("css selector", tag)) for tag in ("svg image", "polygon", "b")] == [1, 3, 0]
    loaded = browser.execute_script("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert sorted(loaded) == [f"{server}/{name}" for name in ("page.css", "page.js", "read")]


def test_a_bad_file_is_named(browser, server):
    hand_over(browser, server, "drop", "notes.txt", b"some words")
    wait_for(browser, "notes.txt: not a JPEG")


def test_the_text_of_a_chosen_file_is_downloaded_and_copied(browser, server, tmp_path):
    sign("Café").save(tmp_path / "a.png")
    browser.get(server)
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    browser.find_element("id", "file").send_keys(str(tmp_path / "a.png"))
    wait_for(browser, "1 word")
    browser.find_element("id", "download").click()
    saved = tmp_path / "words.txt"
    assert WebDriverWait(browser, 30, 0.05).until(lambda _: saved.exists() and saved.read_text("utf-8")) == "Café\n"
    browser.find_element("id", "copy").click()
    box = browser.execute_script("return document.body.appendChild(document.createElement('input'))")
    box.send_keys(Keys.CONTROL, "v")
    assert box.get_property("value") == "Café"
