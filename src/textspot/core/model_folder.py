"""The model folder: ONNX weights, and a JSON file that says what they are."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from textspot.core.alphabet import Alphabet
from textspot.core.compact import PARTS, CompactSettings, Part, ScoreWeights
from textspot.core.errors import ModelError
from textspot.core.files import replacing
from textspot.core.records import build

FORMAT_VERSION = 1
INFO_FILE = "model.json"
SHIPPED = Path(__file__).parent.parent / "weights"


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    format_version: int = FORMAT_VERSION
    family: str = "compact"
    settings: CompactSettings
    alphabet: str
    score_weights: ScoreWeights
    licence: str
    training_data: tuple[str, ...]
    sha256: dict[str, str] = field(default_factory=dict)  # damaged weights, or a changed alphabet, would read nonsense

    def __post_init__(self) -> None:
        Alphabet(self.alphabet)


@dataclass(frozen=True)
class Model:
    folder: Path
    info: ModelInfo
    networks: Mapping[Part, bytes]  # each part's ONNX file


def read_model(folder: Path) -> Model:
    """Raises ModelError if the folder is missing, damaged or of a newer format."""
    if not (folder / INFO_FILE).is_file():
        raise ModelError(f"{folder}: not a model folder: it has no {INFO_FILE}.")
    try:
        info = _parse_info(folder, json.loads((folder / INFO_FILE).read_bytes()))
        networks = {part: (folder / _file_of(part)).read_bytes() for part in PARTS}
    except OSError as error:
        raise _damaged(folder, f"{Path(error.filename).name}: {error.strerror}") from error
    except ValueError as error:
        raise _damaged(folder, f"{INFO_FILE}: {error}") from error
    for name, digest in _digests(info, networks).items():
        if info.sha256.get(name) != digest:
            raise _damaged(folder, f"{name} does not match its checksum")
    return Model(folder, info, networks)


def _damaged(folder: Path, cause: str) -> ModelError:
    return ModelError(f"{folder}: the model folder is damaged ({cause}). Copy or export it again.")


def _parse_info(folder: Path, data: object) -> ModelInfo:
    # Version and family come first: what the other keys mean depends on them.
    version, family = (data.get(key) if isinstance(data, dict) else None for key in ("format_version", "family"))
    if type(version) is not int or version < 1 or not isinstance(family, str):
        raise ValueError("no format_version or family")
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{folder}: the model is of format {version}, and this textspot reads up to {FORMAT_VERSION}. "
            "Upgrade textspot."
        )
    if family != "compact":
        raise ModelError(f"{folder}: this textspot does not know the model family {family!r}. Upgrade textspot.")
    return build(ModelInfo, data)


def write_model(folder: Path, info: ModelInfo, networks: Mapping[Part, bytes]) -> None:
    description = (
        json.dumps(asdict(replace(info, sha256=_digests(info, networks))), indent=2, ensure_ascii=False) + "\n"
    )
    files = {_file_of(part): network for part, network in networks.items()} | {INFO_FILE: description.encode()}
    for name, content in files.items():
        with replacing(folder / name) as draft:
            draft.write_bytes(content)


def _file_of(part: str) -> str:
    return f"{part}.onnx"


def _digests(info: ModelInfo, networks: Mapping[Part, bytes]) -> dict[str, str]:
    contents = {_file_of(part): network for part, network in networks.items()} | {"alphabet": info.alphabet.encode()}
    return {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
