"""A bag's /tf and /tf_static."""

from rio_ros.data.readers.bags.bag import Bag
from rio_ros.data.readers.bags.poses import pose_row
from rio_ros.data.transform_tree import TransformTree

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")


def read_tree(bag: Bag, *, static_only: bool = False) -> TransformTree:
    tree = TransformTree()
    for topic in bag.topics.values():
        static = topic.name.endswith("tf_static")
        for time, message in bag.decoded(topic) if topic.type in TF_TYPES and (static or not static_only) else ():
            for link in message.transforms:
                tree.add(link.header.frame_id, link.child_frame_id, pose_row(time, link), static=static)
    return tree
