import asyncio
import io
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain, repeat

import httpx
import pytest
from fastapi import UploadFile
from pictures import encoded, sign

from textspot import export
from textspot.server.answers import Answer
from textspot.server.app import ReadForm, _answer, create_app

GATE = encoded(sign("Gate 42"))


def post(server, content=GATE, name="a.png", **fields):
    return httpx.post(f"{server}/read", files={"file": (name, content)}, data=fields, timeout=60, trust_env=False)


def begin_upload(server, size):
    address = httpx.URL(server)
    client = socket.create_connection((address.host, address.port))
    headers = f"Host: a\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length: {size}"
    client.sendall(f"POST /read HTTP/1.1\r\n{headers}\r\nExpect: 100-continue\r\n\r\n".encode())
    return client


def test_it_listens_on_loopback_and_describes_itself(server):
    assert server.startswith("http://127.0.0.1:")
    assert httpx.get(f"{server}/health", trust_env=False).json()["status"] == "ok"
    operation = httpx.get(f"{server}/openapi.json", trust_env=False).json()["paths"]["/read"]["post"]
    assert list(operation["requestBody"]["content"]) == ["multipart/form-data"]


def test_clients_at_once_get_what_python_gives(server, spotter):
    pictures = [encoded(sign(f"Room {number + 100}")) for number in range(16)]
    with ThreadPoolExecutor(7) as pool:
        answers = [response.json() for response in pool.map(lambda picture: post(server, picture), pictures)]
    assert answers == [{"pages": [{"image": "a.png"} | spotter(picture).to_dict()]} for picture in pictures]
    assert Answer(**answers[0]).model_dump(mode="json", exclude_unset=True) == answers[0]


def test_every_page_of_a_document_is_answered(server):
    document = encoded(sign("First"), "PDF", save_all=True, append_images=[sign("Second")], resolution=200)
    pages = post(server, document).json()["pages"]
    assert [(page["page"], page["words"][0]["text"]) for page in pages] == [(1, "First"), (2, "Second")]


@pytest.mark.parametrize("form", ["text", "csv", "alto", "pdf", "crops"])
def test_other_formats_are_what_python_gives(server, spotter, form):
    assert post(server, format=form).content == export(GATE, spotter(GATE), form, name="a.png")


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"allow": "0123456789"}, "42\n"),
        ({"pattern": "[A-Za-z]+"}, "Gate\n"),
        ({"lexicon": "GATE\nROAD"}, "GATE\n"),
        ({"min_score": "1"}, ""),
        ({"polygons": "[[[268, 90], [340, 90], [340, 150], [268, 150]]]"}, "42\n"),
        ({"allow": ""}, "Gate 42\n"),
    ],
)
def test_options_act_on_their_own_request(server, fields, text):
    assert post(server, format="text", **fields).text == text


@pytest.mark.parametrize(
    ("content", "fields", "status", "message"),
    [
        (b"some words", {}, 400, "a.png: not a JPEG"),
        (b"", {}, 400, "a.png: not a JPEG"),
        (GATE[:900], {}, 400, "cut short"),
        (GATE, {"pattern": "("}, 400, "not a regular expression"),
        (GATE, {"polygons": "[1]"}, 400, "list of polygons"),
        (GATE, {"format": "docx"}, 422, "format"),
        (GATE, {"alow": "1"}, 422, "alow"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_bad_request_is_told_why(server, content, fields, status, message):
    response = post(server, content, **fields)
    assert (response.status_code, message in response.text) == (status, True)


def test_a_second_file_is_refused(server):
    assert httpx.post(f"{server}/read", files=[("file", GATE)] * 2, trust_env=False).status_code == 422


def test_reading_stops_when_the_client_has_gone(spotter):
    document = encoded(sign("a"), "TIFF", save_all=True, append_images=[sign("a")] * 99, compression="tiff_deflate")
    form, answers = ReadForm(file=UploadFile(io.BytesIO(document))), chain([False] * 3, repeat(True))
    with ThreadPoolExecutor(1) as pool:
        assert len(json.loads(_answer(form, spotter, pool, answers.__next__).body)["pages"]) == 2


def test_a_path_is_never_opened(server, tmp_path):
    (path := tmp_path / "a.png").write_bytes(GATE)
    assert post(server, str(path).encode(), str(path)).status_code == 400
    assert httpx.post(f"{server}/read", data={"file": str(path)}, trust_env=False).status_code == 422


def test_too_large_an_upload_is_refused_before_it_is_sent(server):
    with begin_upload(server, 200 * 10**6) as client:
        assert client.recv(99).startswith(b"HTTP/1.1 413")


def test_an_upload_that_stalls_gives_up_its_place(spotter, monkeypatch):
    async def stalled():
        yield b"--b\r\n"
        await asyncio.sleep(60)

    async def statuses():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(create_app(spotter, queue=1))) as client:
            headers = {"Content-Type": "multipart/form-data; boundary=b"}
            first = await client.post("http://a/read", content=stalled(), headers=headers)
            return first.status_code, (await client.post("http://a/read", files={"file": GATE})).status_code

    monkeypatch.setattr("textspot.server.limits._SECONDS_OF_SILENCE", 0.05)
    assert asyncio.run(statuses()) == (408, 200)


def test_a_full_queue_refuses_and_then_recovers(server):
    with ExitStack() as stack:
        for _ in range(8):
            assert stack.enter_context(begin_upload(server, 999)).recv(99).startswith(b"HTTP/1.1 100")
        assert post(server).status_code == 503
        assert httpx.get(f"{server}/health", trust_env=False).status_code == 200
    assert any(post(server).status_code == 200 for _ in range(20))
