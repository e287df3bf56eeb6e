"""Settings are dataclass fields, declared once. Command options and node parameters derive from them."""

from dataclasses import dataclass, field, fields
from typing import Any

from rio_ros.core.errors import RioError


def setting[T](
    default: T, description: str, *, choices: tuple[T, ...] = (), limits: tuple[float, float] | None = None
) -> T:
    return field(default=default, metadata={"description": description, "choices": choices, "limits": limits})


@dataclass(frozen=True)
class Declared:
    """Base of the settings classes: refuses values that their declarations rule out."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            value: Any = getattr(self, declared.name)
            choices, limits = declared.metadata["choices"], declared.metadata["limits"]
            if choices and value not in choices:
                raise RioError(f"{declared.name} cannot be {value!r}. Choose from {', '.join(map(str, choices))}.")
            if limits and not limits[0] <= value <= limits[1]:
                raise RioError(f"{declared.name} cannot be {value!r}. Choose from {limits[0]:g} to {limits[1]:g}.")
