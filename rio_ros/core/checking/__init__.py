"""The checking stage: whatever a driver or a file gives in, trustworthy samples out."""

from rio_ros.core.checking.checker import Checker, check_all

__all__ = ["Checker", "check_all"]
