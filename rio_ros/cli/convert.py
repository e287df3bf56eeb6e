"""Write any recording as a ROS 2 bag, to play into the node, or as an .npz."""

import argparse
import sys
from pathlib import Path

from rio_ros.cli.options import add_overwrite, add_reading, reading_from
from rio_ros.core.errors import RioError

NOT_WRITTEN = (".bag", ".csv", ".txt", ".tum", ".zip", ".npy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="A bag, a table, a phone export or a dataset.")
    parser.add_argument("output", type=Path, metavar="OUTPUT", help="A bag folder, or an .mcap, .db3 or .npz file.")
    add_overwrite(parser)
    add_reading(parser)
    parser.add_argument(
        "--reference", help="The topic, tf frame or TUM file to keep as the reference. Default: the only candidate."
    )


def run(args: argparse.Namespace) -> None:
    from rio_ros.data.atomic import staged
    from rio_ros.data.bag_writer import IMU_TOPIC, REFERENCE_TOPIC, write_bag
    from rio_ros.data.npz_writer import write_npz
    from rio_ros.data.readers import read_recording
    from rio_ros.data.results import check_replaceable, digest_of

    suffix = args.output.suffix.lower()
    reading = reading_from(args)
    check_replaceable([args.output], [args.input, Path(args.reference or args.input)])
    if suffix in NOT_WRITTEN:
        raise RioError(f"{suffix} files cannot be written. Name a folder, or an .mcap, .db3 or .npz file.")
    try:
        recording = read_recording(args.input, reference=args.reference or "auto", **reading)
    except RioError as error:
        if args.reference:
            raise
        # A reference that nobody asked for must not stop the IMU from being converted.
        recording = read_recording(args.input, **reading)
        recording.notes.append(f"No reference is kept. {error}")
    for note in recording.notes:
        print(f"{recording.name}: {note}", file=sys.stderr)

    is_bag = suffix != ".npz"
    with staged(args.output) as draft:
        (write_bag if is_bag else write_npz)(draft, recording.samples, recording.reference)
        if args.output.exists() and not args.overwrite and digest_of(draft) != digest_of(args.output):
            raise RioError(
                f"{args.output} already exists with other content. Choose another name, or give --overwrite."
            )
    content = f"{len(recording.samples):,} samples" + (f" on {IMU_TOPIC}" if is_bag else "")
    if recording.reference:
        content += f" and the reference {recording.reference.source}" + (f" on {REFERENCE_TOPIC}" if is_bag else "")
    print(f"Wrote {content} to {args.output}")
