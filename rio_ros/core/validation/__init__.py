"""Validation: whatever a driver or a file gives in, trustworthy samples out."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rio_ros.core.validation.validator import Validator, validate_all

__all__ = ["Validator", "validate_all"]


def __getattr__(name: str) -> object:
    # On first use, so that reading the settings does not import the compiler.
    if name not in __all__:
        raise AttributeError(name)
    from rio_ros.core.validation import validator

    return getattr(validator, name)
