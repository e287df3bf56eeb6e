"""Takes the gyro's drift out of the yaw. The network is equivariant, so this can come after it."""

from rio_ros.core.heading.steering import Heading

__all__ = ["Heading"]
