"""Every speed benchmark, each beside its baseline. Run it on an idle machine: python -m benchmarks."""

import argparse
import subprocess
import sys
from importlib.util import find_spec


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--imunet", help="IMUNet.tflite, to time beside one member")
    parser.add_argument(
        "--long", action="store_true", help="add ten hours through `rio run` and eight through the node"
    )
    args = parser.parse_args()
    runs = [
        ["networks", *(["--imunet", args.imunet] if args.imunet else [])],
        ["checking"],
        ["reading"],
        ["run_command", "--minutes", "0.167", "60", *["600"] * args.long],
        ["commands"],
    ]
    if find_spec("rclpy"):
        runs += [["node"], *[["node_endurance"]] * args.long]
    else:
        print("ROS 2 is not importable, so the node is not timed.")
    failures = 0
    for name, *options in runs:
        print(f"\n## {name}", flush=True)
        failures += subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *options]) != 0
    return failures


sys.exit(main())
