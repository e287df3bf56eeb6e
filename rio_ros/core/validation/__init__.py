"""Validation: whatever a driver or a file gives in, trustworthy samples out."""

from rio_ros.core.validation.validator import Validator, validate_all

__all__ = ["Validator", "validate_all"]
