"""Every label format, and how to tell which one some files are in."""

import json
import logging
import re
from collections import defaultdict

from textspot.core.errors import LabelError
from textspot.data.finder import Finder
from textspot.data.formats import (
    benchmarks,
    coco,
    icdar,
    labelme,
    labelstudio,
    markup,
    own,
    paddleocr,
    toolkits,
    totaltext,
)
from textspot.data.formats.base import Format
from textspot.data.label_file import CONVERT, LabelFile

logger = logging.getLogger(__name__)

LABEL_ENDINGS = (".txt", ".json", ".jsonl", ".json.gz", ".jsonl.gz", ".xml", ".mat")
# A file is in the first whose signature it has, so the loosest signatures come last.
FORMATS = (
    own.FORMAT,
    labelstudio.FORMAT,
    labelme.FORMAT,
    *coco.FORMATS,
    *toolkits.FORMATS,
    *benchmarks.FORMATS,
    *markup.FORMATS,
    *totaltext.FORMATS,
    paddleocr.FORMAT,
    *icdar.FORMATS,
)


def format_named(name: str, among: tuple[Format, ...] = FORMATS) -> Format:
    for form in among:
        if name.lower() in form.names:
            return form
    known = ", ".join(sorted(known for form in among for known in form.names))
    raise LabelError(f"{name!r} is not one of these formats: {known}.")


def recognise(files: list[LabelFile], wanted: Format | None, finder: Finder) -> tuple[Format, list[LabelFile]]:
    """The format of these files, and those that hold its labels. The others are named in a warning."""
    if wanted and len(files) == 1:
        return wanted, files
    groups: dict[Format | None, list[LabelFile]] = defaultdict(list)
    for file in files:
        groups[_signed_by(file.content(), FORMATS if wanted is None else (wanted, *FORMATS))].append(file)
    unsigned = groups.pop(None, [])
    if len(groups) > 1 and not wanted:
        kinds = " and ".join(
            f"{_refined(form, group).name} ({group[0].shown})" for form, group in groups.items() if form
        )
        raise LabelError(
            f"There are labels in several formats: {kinds}. Give the file or folder of one, or choose with "
            f"`{CONVERT} --from`."
        )
    form = wanted or next(iter(groups), None) or _by_name(unsigned)
    # With none that fit, the reader's own error says what is wrong.
    chosen = sorted(groups[form] + _belonging(unsigned, groups[form], finder) or files, key=_in_natural_order)
    if others := sorted(set(files) - set(chosen), key=_in_natural_order):
        logger.warning(
            "Passed over %d files that are not %s labels, such as %s", len(others), form.name, others[0].shown
        )
    return wanted or _refined(form, chosen), chosen


def _signed_by(content: bytes, formats: tuple[Format, ...]) -> Format | None:
    return next((form for form in formats if all(re.search(pattern, content) for pattern in form.signature)), None)


def _by_name(files: list[LabelFile]) -> Format:
    """For files that are empty, or too broken to show their format."""
    if any(file.path.suffix.lower() == ".txt" and icdar.PREFIX.match(file.path.name) for file in files):
        return icdar.ICDAR2015
    if len(files) == 1 and files[0].path.suffix.lower() == ".jsonl":
        return own.FORMAT
    file = next((file for file in files if ".json" in file.path.name.lower()), files[0])
    with file.expecting("labels in a format that textspot knows."):
        file.json() if ".json" in file.path.name.lower() else file.text()  # a syntax error says more than what follows
    raise LabelError(
        f"{file.shown}: not in a label format that textspot knows. To see what is wrong, name the one it should be "
        f"in to `{CONVERT} --from`: {', '.join(sorted(form.name for form in FORMATS))}."
    )


def _belonging(unsigned: list[LabelFile], signed: list[LabelFile], finder: Finder) -> list[LabelFile]:
    """Files that must be read though they show no format: those named as labels are, and broken ones of their type."""
    patterns = {_pattern(file) for file in signed}
    suffixes = {file.path.suffix.lower() for file in signed} or {".txt"}
    return [
        file
        for file in unsigned
        if file.path.suffix.lower() in suffixes
        and (
            _pattern(file) in patterns
            or icdar.PREFIX.match(file.path.name)
            or finder.with_stem(file.path.stem, file.path)
            or _is_broken(file)
        )
    ]


def _is_broken(file: LabelFile) -> bool:
    """Such a file may have been cut before its signature."""
    name, content = file.path.name.lower(), file.content().strip()
    if name.endswith(".txt"):
        return bool(re.fullmatch(rb"(?:\xef\xbb\xbf)?\s*-?\d+(?:\.\d*)?,[-\d.,\s]*", content))
    if name.endswith(".xml"):
        root = re.search(rb"<([\w:.-]+)", content)
        return not (root and re.search(rb"</%b\s*>|<%b[^<>]*/>" % (root[1], root[1]), content))
    try:
        json.loads(content.partition(b"\n")[0] if ".jsonl" in name else content)
    except (ValueError, RecursionError):  # also for a MATLAB file without its header
        return True
    return False


def _pattern(file: LabelFile) -> str:
    return re.sub(r"\d+", "0", file.path.name.lower())


def _in_natural_order(file: LabelFile) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in file.path.parts]


def _refined(form: Format, files: list[LabelFile]) -> Format:
    if form not in icdar.FORMATS:
        return form
    lines: list[str] = []
    for file in files:
        with file.expecting(form.expected):
            lines += icdar.word_lines(file)
    try:
        return icdar.dialect([file.path.stem for file in files], lines)
    except icdar.AmbiguousError as error:
        file = next(file for file in files if error.line in icdar.word_lines(file))  # stops on that line
        raise LabelError(f"{file.where}: {error}") from error
