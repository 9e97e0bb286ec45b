"""Checks plain values, as they come from YAML, JSON or ROS, against a dataclass."""

import contextlib
import dataclasses
import difflib
import math
import numbers
import typing
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar

from tea_shoot_detector.errors import SettingsError

Record = TypeVar("Record")


def setting(default: Any, meaning: str, low: float | None = None, high: float | None = None) -> Any:
    """Declare a dataclass field with its meaning and its inclusive range."""
    return dataclasses.field(default=default, metadata={"meaning": meaning, "range": (low, high)})


def refuse_unknown(names: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(str(name), known, n=1)
            hint = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(known)}"
            raise SettingsError(f"unknown setting '{name}': {hint}")


def build(kind: type[Record], values: Mapping[str, Any]) -> Record:
    """Make the dataclass `kind` from `values`, refusing unknown keys and bad values."""
    hints = typing.get_type_hints(kind)
    refuse_unknown(values, hints)
    fields = {field.name: field for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    checked = {}
    for name, value in values.items():
        checked[name] = _convert(name, value, hints[name])
        low, high = fields[name].metadata.get("range", (None, None))
        if low is not None and not low <= checked[name] <= high:
            raise SettingsError(f"{name} is {value}, but must be from {low} to {high}")
    return kind(**checked)


def _convert(name: str, value: Any, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Literal:
        if value not in arguments:
            raise SettingsError(f"{name} is {value!r}, but must be one of {', '.join(arguments)}")
        return value
    if origin is tuple:
        if not isinstance(value, list | tuple):
            remedy = ", with a decimal point in every number" * (arguments[0] is float)
            raise SettingsError(f"{name} is {value!r}, but must be a list{remedy}")
        return tuple(_convert(name, item, arguments[0]) for item in value)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        if not isinstance(value, Mapping):
            raise SettingsError(f"{name} is {value!r}, but must be a mapping")
        return build(hint, value)
    if hint is float and isinstance(value, str):
        with contextlib.suppress(ValueError):  # PyYAML leaves 1e-4 and inf as text, unlike ROS
            value = float(value)
    if hint is int and isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return int(value)
    if hint is float and isinstance(value, numbers.Real) and not isinstance(value, bool):
        if math.isnan(value):
            raise SettingsError(f"{name} is nan, but must be a number")
        return float(value)
    if type(value) is not hint:
        wanted = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}
        raise SettingsError(f"{name} is {value!r}, but must be {wanted[hint]}")
    return value
