"""Times training steps of each family on a dataset, and gives the share of a step that waits for data.

Each network trains on one thread, and makes its batches on that thread, as it does on a CPU.
"""

import argparse
import logging
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import cv2
import torch

from textspot.training.fit import fit
from textspot.training.lessons import lesson_for
from textspot.training.material import Material, prepare_photos
from textspot.training.module import NetworkTraining
from textspot.training.recipe import read_recipe
from textspot.training.start import describe, first_network

RECIPES = Path(__file__).parent.parent / "recipes"
# Each recipe, with how many steps to warm up by and to time. The papers' models take one picture in a step.
CASES = {"compact": (24, 24), "swintextspotter/pretrain": (1, 3), "testr/swin-pretrain": (1, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--only", choices=CASES, nargs="+", default=list(CASES))
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    print("| Recipe | Network | Images a second | Waiting for data | Last loss |\n|---|---|---|---|---|")
    for case in options.only:
        recipe, (warm_up, steps) = read_recipe(RECIPES / f"{case}.toml").on(options.dataset), CASES[case]
        recipe = replace(recipe, fonts=(), stages=recipe.stages[-1:])
        with tempfile.TemporaryDirectory() as scratch:
            (stage,) = recipe.stages
            stage = replace(stage, network=stage.network and replace(stage.network, batch_size=1))
            material = Material.of(recipe, stage, prepare_photos(recipe, stage, Path(scratch)))
            network = first_network(recipe, info := describe(recipe, None, [material]), None, [material])
            for name, schedule in stage.schedules.items():
                lesson = replace(lesson_for(name, network, info, stage, material, seed=0), readings=lambda _: [])
                for seed, count in enumerate((warm_up, steps)):
                    later = replace(lesson, batches=lambda _, f=lesson.batches, first=seed * warm_up: f(first))
                    module = NetworkTraining(later, replace(schedule, steps=count, checkpoint_seconds=1e9))
                    fit(module, Path(scratch, f"{name}{seed}.ckpt"))
                rate = steps * schedule.batch_size / module.seconds_trained
                waiting, loss = module.seconds_waited / module.seconds_trained, module.trainer.callback_metrics["loss"]
                print(f"| {case} | {name} | {rate:.2f} | {waiting:.0%} | {loss:.2f} |", flush=True)


if __name__ == "__main__":
    main()
