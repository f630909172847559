"""Lexicon files, folders of them, and the official pair lists."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from textspot.core.errors import LabelError
from textspot.data.dataset import LabelledImage
from textspot.data.label_file import LabelFile
from textspot.scoring.join import stem_of
from textspot.scoring.lexicon import Lexicon, Lexicons

logger = logging.getLogger(__name__)

Entries = list[tuple[str, str]]
_LEXICON_NAMES = ("{}.txt", "new_voc_{}.txt", "voc_{}.txt")  # ours, then those of ICDAR 2015's strong lists
_PAIR_LIST_NAMES = ("pair_voc_{}.txt", "{}.txt")


def read_lexicon(path: Path, images: Iterable[LabelledImage] = (), *, pairs: Path | None = None) -> Lexicons:
    """Read a file, or from a folder the file of each of `images`. `pairs` is the pair list, or a folder of them.

    Raises LabelError.
    """
    if pairs and pairs.is_dir() != path.is_dir():
        raise LabelError(f"{path} and {pairs}: give the lexicon and its pair list as two files, or as two folders.")
    if not path.is_dir():
        entries = _read_entries(path, pairs)
        if not entries:
            raise LabelError(f"{path}: the lexicon is empty, and would delete every prediction.")
        return Lexicon(entries)
    files, pair_lists = _files_in(path), _files_in(pairs) if pairs else {}
    lexicons = {}
    for name in dict.fromkeys(image.image for image in images):
        beside = files.get(_PAIR_LIST_NAMES[0].format(stem_of(name)))  # the official folder holds both kinds
        pair_list = _file_for(name, pairs, pair_lists, _PAIR_LIST_NAMES) if pairs else beside
        lexicons[name] = Lexicon(_read_entries(_file_for(name, path, files, _LEXICON_NAMES), pair_list))
    return lexicons


def _files_in(folder: Path) -> dict[str, Path]:
    return {file.stem + file.suffix.lower(): file for file in folder.iterdir()}


def _file_for(image: str, folder: Path, files: dict[str, Path], patterns: Sequence[str]) -> Path:
    names = [pattern.format(stem_of(image)) for pattern in patterns]
    for name in names:
        if name in files:
            return files[name]
    raise LabelError(f"{folder}: there is no {' or '.join(names)} for {image}. Each labelled image needs its file.")


def lines_in(path: Path) -> Iterator[tuple[int | None, str]]:
    file = LabelFile(path)
    with file.expecting("a line for each entry"):
        yield from ((file.line, line) for line in file.lines())


def _read_entries(path: Path, pair_list: Path | None) -> Entries:
    entries = []
    for number, line in lines_in(path):
        key, _, replacement = line.partition("\t")
        if "\t" in replacement:
            raise LabelError(f"{path}:{number}: several tabs. Expected a key, or a key, a tab and a replacement.")
        entries.append((key.rstrip(), replacement.lstrip() or key))
    return _with_pairs(entries, pair_list) if pair_list else entries


def _with_pairs(entries: Entries, path: Path) -> Entries:
    keys = {key.upper() for key, _ in entries}
    replacements, strays = {}, []
    for number, line in lines_in(path):
        key, *replacement = line.split(maxsplit=1)
        if key.upper() not in keys:
            strays.append(number)
        elif replacement:
            replacements[key.upper()] = replacement[0]
        else:
            raise LabelError(f"{path}:{number}: {key} stands alone. Expected a key, a space and a replacement.")
    if keys and not replacements:
        raise LabelError(f"{path}: no line is a key of the lexicon, a space and a replacement. Is it the right list?")
    if strays:
        logger.warning("%s: %d lines have no key of the lexicon, such as line %d", path, len(strays), strays[0])
    if unpaired := keys - replacements.keys():
        logger.warning("%s: %d keys have no pair and stay as they are, such as %s", path, len(unpaired), min(unpaired))
    return [(key, replacements.get(key.upper(), own)) for key, own in entries]
