"""What a bag says about frames, which the node needs in order to find the mounting."""

from pathlib import Path

from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from tf2_msgs.msg import TFMessage

from rio_ros.data.readers.bags import files, imu
from rio_ros.data.readers.bags.bag import Bag
from rio_ros.data.readers.bags.poses import pose_row
from rio_ros.data.readers.opening import opening
from rio_ros.ros.imu_input import UNNAMED_FRAME


def read_frames(path: Path, topic: str | None) -> tuple[str, TFMessage]:
    """The IMU's frame and all static transforms. Recordings other than bags have neither."""
    with opening(path) as scratch:
        parts = files.find_parts(path)
        if not parts:
            return UNNAMED_FRAME, TFMessage()
        bag = Bag(parts, scratch, [])
        _, first = next(bag.decoded(imu.choose(bag, topic)), (0, None))
        frame = getattr(getattr(first, "header", None), "frame_id", UNNAMED_FRAME)  # a vendor's type may have none
        static, links = bag.find("/tf_static"), {}
        for _, message in bag.decoded(static) if static else ():
            for link in message.transforms:
                _, x, y, z, qx, qy, qz, qw = pose_row(0, link)
                links[link.child_frame_id] = copy = TransformStamped(child_frame_id=link.child_frame_id)
                copy.header.frame_id = link.header.frame_id
                copy.transform.translation = Vector3(x=x, y=y, z=z)
                copy.transform.rotation = Quaternion(x=qx, y=qy, z=qz, w=qw)
        return frame, TFMessage(transforms=list(links.values()))
