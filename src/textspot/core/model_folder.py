"""The model folder: weights, and a JSON file that says what they are."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from textspot.core.alphabet import Alphabet
from textspot.core.errors import ModelError
from textspot.core.families import FAMILIES, Settings
from textspot.core.files import replacing
from textspot.core.records import build

FORMAT_VERSION = 1
INFO_FILE = "model.json"
TENSORS_FILE = "weights.safetensors"
SHIPPED = Path(__file__).parent.parent / "weights"


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    format_version: int = FORMAT_VERSION
    family: str
    settings: Settings
    alphabet: str
    licence: str
    training_data: tuple[str, ...]
    sha256: dict[str, str] = field(default_factory=dict)  # damaged weights, or a changed alphabet, would read nonsense

    def __post_init__(self) -> None:
        Alphabet(self.alphabet)


@dataclass(frozen=True)
class Model:
    folder: Path
    info: ModelInfo

    @property
    def graphs(self) -> dict[str, Path]:
        """Each part's ONNX file; none for a model that has not been exported."""
        files = {part: graph_file(part) for part in FAMILIES[self.info.family].parts}
        return {part: self.folder / name for part, name in files.items() if name in self.info.sha256}


def graph_file(part: str) -> str:
    return f"{part}.onnx"


def read_model(folder: Path) -> Model:
    """Raises ModelError if the folder is missing, damaged or of a newer format."""
    if not (folder / INFO_FILE).is_file():
        raise ModelError(f"{folder}: not a model folder: it has no {INFO_FILE}.")
    try:
        model = Model(folder, _parse_info(folder, json.loads((folder / INFO_FILE).read_bytes())))
        digests = {name: _file_digest(folder / name) for name in _files_of(model)}
    except OSError as error:
        raise _damaged(folder, f"{Path(error.filename).name}: {error.strerror}") from error
    except ValueError as error:
        raise _damaged(folder, f"{INFO_FILE}: {error}") from error
    for name, digest in (digests | _alphabet_digest(model.info)).items():
        if model.info.sha256.get(name) != digest:
            raise _damaged(folder, f"{name} does not match its checksum")
    return model


def _files_of(model: Model) -> list[str]:
    has_tensors = TENSORS_FILE in model.info.sha256
    parts = FAMILIES[model.info.family].parts if model.graphs or not has_tensors else ()
    return [*map(graph_file, parts), *[TENSORS_FILE] * has_tensors]


def stored_files(model: Model) -> dict[str, bytes]:
    return {name: (model.folder / name).read_bytes() for name in _files_of(model)}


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
    if family not in FAMILIES:
        raise ModelError(f"{folder}: this textspot does not know the model family {family!r}. Upgrade textspot.")
    info = build(ModelInfo, data)
    return replace(info, settings=build(type(FAMILIES[family].default_settings), info.settings, "settings."))


def refuse_to_overwrite(folder: Path) -> None:
    if (folder / INFO_FILE).exists():
        raise ModelError(f"{folder}: there is a model there already. Choose another folder.")


def write_model(folder: Path, info: ModelInfo, files: Mapping[str, bytes]) -> Model:
    """The JSON file comes last, so a folder that was cut short is not taken for a model."""
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    info = replace(info, sha256=digests | _alphabet_digest(info))
    description = json.dumps(asdict(info), indent=2, ensure_ascii=False) + "\n"
    for name, content in {**files, INFO_FILE: description.encode()}.items():
        with replacing(folder / name) as draft:
            draft.write_bytes(content)
    return Model(folder, info)


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _alphabet_digest(info: ModelInfo) -> dict[str, str]:
    return {"alphabet": hashlib.sha256(info.alphabet.encode()).hexdigest()}
