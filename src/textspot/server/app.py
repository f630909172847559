"""The routes. The server fetches no URL and opens no path for a client."""

import asyncio
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import IO, Annotated, Any, Literal

import anyio
import python_multipart  # noqa: F401  # FastAPI would miss it only with an error that does not name the extra
from fastapi import FastAPI, File, Form, HTTPException, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from textspot import __version__
from textspot.core.errors import TextspotError
from textspot.outputs.formats import FORMATS, FormatName
from textspot.reading.many import EVERY_PAGE, Task, pages_of
from textspot.reading.polygon_files import parse_polygons
from textspot.reading.spotter import Spotter
from textspot.server.answers import Answer, Refusal, write_answer
from textspot.server.limits import MOST_UPLOAD_BYTES, TOO_LARGE, Limits

_PAGE_FILES = {"/": ("page.html", "html"), "/page.js": ("page.js", "javascript"), "/page.css": ("page.css", "css")}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_HELD_BYTES = 2**22  # of an answer; a longer one waits on the disk
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"model": Refusal, "description": "Not a picture, or an option cannot be used"},
    408: {"model": Refusal, "description": "The upload stalled"},
    413: {"model": Refusal, "description": "The upload is too large"},
    422: {"model": Refusal, "description": "A field is missing, unknown or of the wrong type"},
    503: {"model": Refusal, "description": "The queue is full"},
}


class ReadForm(BaseModel):
    model_config = ConfigDict(extra="forbid")

    file: Annotated[UploadFile, File(description="A picture, or a PDF or TIFF of many pages")]
    format: Literal["json"] | FormatName = "json"
    min_score: float | None = Field(None, ge=0, le=1)
    allow: str | None = Field(None, description="Read only these characters")
    pattern: str | None = Field(None, description="Read only words that match this regular expression")
    lexicon: str | None = Field(None, description="Read only these words, parted by spaces or line breaks")
    polygons: str | None = Field(None, description="A JSON list of polygons to read inside, without detection")
    preview: bool = Field(False, description="With json, add each page as a small JPEG")


def create_app(spotter: Spotter, *, queue: int = 64) -> FastAPI:
    """`queue` is how many requests are held at once, those being read included."""
    # FastAPI's own documentation pages load scripts from outside.
    app = FastAPI(title="textspot", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Limits, queue=queue)
    pool = ThreadPoolExecutor(spotter.threads)
    turns = anyio.CapacityLimiter(2 * spotter.threads)  # the others wait on the disk, not in memory

    @app.exception_handler(TextspotError)
    async def refuse(_: Request, error: TextspotError) -> Response:
        return JSONResponse({"detail": str(error)}, 400)

    @app.exception_handler(RequestValidationError)
    async def explain(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"detail": " ".join(f"{e['loc'][:2][-1]}: {e['msg']}." for e in error.errors())}, 422)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": __version__}

    @app.post("/read", response_model=Answer, responses=_REFUSALS)
    async def read(request: Request, form: Annotated[ReadForm, Form(media_type="multipart/form-data")]) -> Response:
        """Find and read the words in an upload."""
        if (form.file.size or 0) > MOST_UPLOAD_BYTES:
            raise HTTPException(413, TOO_LARGE)
        if len((await request.form()).getlist("file")) > 1:
            raise HTTPException(422, "file: send one in each request.")
        gone = asyncio.ensure_future(request.receive())  # the body is in, so what comes next is the client's leaving
        try:
            return await anyio.to_thread.run_sync(_answer, form, spotter, pool, gone.done, limiter=turns)
        finally:
            gone.cancel()

    for route, (name, kind) in _PAGE_FILES.items():
        app.add_route(route, _constant(Path(__file__).with_name(name).read_bytes(), f"text/{kind}"))
    return app


def _constant(content: bytes, media_type: str) -> Callable[[Request], Response]:
    return lambda _: Response(content, headers=_HEADERS, media_type=media_type)


def _answer(form: ReadForm, spotter: Spotter, pool: ThreadPoolExecutor, is_gone: Callable[[], bool]) -> Response:
    if form.allow or form.pattern or form.lexicon or form.min_score is not None:
        lexicon = form.lexicon.split() if form.lexicon else None
        allow, pattern = form.allow or None, form.pattern or None  # a browser sends its empty fields too
        spotter = spotter.constrained(allow=allow, pattern=pattern, lexicon=lexicon, min_score=form.min_score)
    polygons = {EVERY_PAGE: parse_polygons(form.polygons, "polygons")} if form.polygons else None
    task = Task(form.file.file.read(), form.file.filename or "upload", polygons)
    with closing(spotter.steps([] if is_gone() else [task], pool)) as all_steps:
        steps = takewhile(lambda _: not is_gone(), all_steps)
        if form.format == "json":
            return _whole(write_answer(pages_of(task, steps, pictured=form.preview)), "application/json")
        kind = FORMATS[form.format]
        pieces = kind.write(pages_of(task, steps, pictured=kind.pictured))
        return _whole(pieces, kind.media_type, {"Content-Disposition": f'attachment; filename="words{kind.suffix}"'})


def _whole(pieces: Iterable[bytes], media_type: str, headers: dict[str, str] | None = None) -> Response:
    """Nothing is sent until all is read, so that a bad last page can still change the status."""
    headers = _HEADERS | (headers or {})
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.SpooledTemporaryFile(_HELD_BYTES))
        size = sum(map(file.write, pieces))
        file.seek(0)
        if size <= _HELD_BYTES:
            return Response(file.read(), headers=headers, media_type=media_type)
        stack.pop_all()
    return StreamingResponse(_drained(file), headers=headers | {"Content-Length": str(size)}, media_type=media_type)


def _drained(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, _HELD_BYTES), b"")
