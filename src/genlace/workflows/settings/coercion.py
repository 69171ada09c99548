"""Check options against their declarations, wherever they came from."""

import difflib
import numbers
import os
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin

from genlace.errors import InputError
from genlace.wording import option_flag

_ACCEPTED: dict[type, tuple[Any, str]] = {
    Path: (str | os.PathLike, "a path"),
    str: (str | os.PathLike, "text"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    bool: (bool, "true or false"),
}


def flag(declared: Field[Any]) -> str:
    """How an option is spelled on the command line."""
    if declared.metadata["positional"]:
        return str(declared.metadata["metavar"] or declared.name.upper())
    return option_flag(declared.name)


def is_path(declared: Field[Any]) -> bool:
    """Whether an option names files or folders."""
    return any(word in (declared.metadata["metavar"] or "") for word in ("FILE", "DIR", "GLOB"))


def value_type(declared: Field[Any]) -> Any:
    """An option's type, less ``| None``."""
    if isinstance(declared.type, UnionType):
        return next(choice for choice in get_args(declared.type) if choice is not NoneType)
    return declared.type


def coerce_options(settings: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Convert ``options`` to the types that the dataclass ``settings`` declares."""
    declared = {item.name: item for item in fields(settings)}
    given = {name.replace("-", "_"): value for name, value in options.items() if value is not None}
    for name in sorted(given.keys() - declared.keys()):
        near = difflib.get_close_matches(name, declared, n=1)
        fix = f"Did you mean {near[0]!r}?" if near else f"The options are {', '.join(declared)}."
        raise InputError(f"There is no option {name!r}. {fix}")
    for name, item in declared.items():
        if item.default is MISSING and given.get(name, ()) in ((), []):
            raise InputError(f"{flag(item)} is missing. {item.metadata['help']}")
    return {
        name: _coerce(declared[name], value_type(declared[name]), value)
        for name, value in given.items()
    }


def _coerce(declared: Field[Any], kind: Any, value: Any) -> Any:
    if get_origin(kind) is tuple:
        values = value if isinstance(value, list | tuple) else [value]
        return tuple(_coerce(declared, get_args(kind)[0], item) for item in values)
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            choices = ", ".join(get_args(kind))
            raise InputError(f"{flag(declared)} is {value!r}. Choose from {choices}.")
        return value
    if kind is str and isinstance(value, list | tuple):
        value = ",".join(map(str, value))
    accepted, description = _ACCEPTED[kind]
    if not isinstance(value, accepted) or (isinstance(value, bool) and kind is not bool):
        raise InputError(f"{flag(declared)} is {value!r}. Give {description}.")
    low, high = declared.metadata["low"], declared.metadata["high"]
    if low is not None and not value >= low:
        raise InputError(f"{flag(declared)} is {value}. Give at least {low:g}.")
    if high is not None and not value <= high:
        raise InputError(f"{flag(declared)} is {value}. Give at most {high:g}.")
    # As a shell would, which neither a settings file nor Python does.
    if is_path(declared) and str(value).startswith("~/"):
        value = Path(value).expanduser()
    return kind(value)
