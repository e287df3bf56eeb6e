"""Builds the models auto, vehicle and foot from a corpus laid out as <platform>/<split>/*.npz."""

import argparse
from dataclasses import replace
from pathlib import Path

from rio_ros.core.inference.platform import AutoModel
from rio_ros.core.inference.predictors import FootModel
from rio_ros.data.model_files import SUFFIX, load_model, save_model
from rio_ros.learning.card import card, card_path
from rio_ros.learning.platform_classifier import fit_classifier, read_corpus
from rio_ros.learning.vehicle import train_vehicle

parser = argparse.ArgumentParser(prog="python -m rio_ros.learning", description=__doc__)
parser.add_argument("corpus", type=Path)
parser.add_argument("--out", type=Path, required=True, help="A folder that does not exist yet.")
args = parser.parse_args()
args.out.mkdir()
training, validation = read_corpus(args.corpus, "train"), read_corpus(args.corpus, "val")
vehicle = train_vehicle(training["vehicle"], validation["vehicle"], None)
vehicle = replace(vehicle, history=vehicle.history | {"command": f"{parser.prog} {args.corpus} --out {args.out}"})
card_path(args.out / "vehicle").write_text(card(vehicle, "vehicle"), encoding="utf-8")
save_model(vehicle, args.out / f"vehicle{SUFFIX}")
save_model(FootModel(), args.out / f"foot{SUFFIX}")
save_model(AutoModel(fit_classifier(training), load_model), args.out / f"auto{SUFFIX}")
