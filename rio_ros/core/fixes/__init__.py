"""Position fixes: where the odom track lies on a map."""

from rio_ros.core.fixes.gnss import GnssLocalizer
from rio_ros.core.fixes.localizer import Localizer, MapToOdom

__all__ = ["GnssLocalizer", "Localizer", "MapToOdom"]
