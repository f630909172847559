"""Plain data from JSON or TOML files, checked and turned into dataclasses."""

import dataclasses
import types
from pathlib import Path
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

Record = TypeVar("Record")


def build(kind: type[Record], data: object, where: str = "") -> Record:
    """A dataclass from nested dictionaries. An unknown, missing or mistyped key is a ValueError that names it."""
    if not isinstance(data, dict):
        raise ValueError(f"{where.rstrip('.') or 'the file'} must be a table of keys and values")
    hints = get_type_hints(kind)
    for key in data.keys() - hints.keys():
        raise ValueError(f"unknown key '{where}{key}'; the keys are {', '.join(hints)}")
    for field in dataclasses.fields(kind):  # type: ignore[arg-type]
        if field.name not in data and field.default is field.default_factory is dataclasses.MISSING:
            raise ValueError(f"the key '{where}{field.name}' is missing")
    return kind(**{key: _convert(hints[key], value, where + key) for key, value in data.items()})


def _convert(kind: Any, value: Any, where: str) -> object:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if origin in (Union, types.UnionType):  # only `X | None` is in use
        return None if value is None else _convert(arguments[0], value, where)
    if dataclasses.is_dataclass(kind):
        return build(kind, value, where + ".")  # type: ignore[arg-type]
    if origin is tuple and isinstance(value, list | tuple) and (... in arguments or len(value) == len(arguments)):
        return tuple(_convert(arguments[0], item, f"{where}[{index}]") for index, item in enumerate(value))
    if origin is Literal and value in arguments:
        return value
    if (kind, type(value)) in ((Path, str), (float, int)):
        return kind(value)
    if type(value) is (origin or kind):
        return value
    raise ValueError(f"'{where}' must be {getattr(kind, '__name__', kind) if origin is None else kind}, not {value!r}")
