"""Times training steps of each family on a dataset, and gives the share of a step that waits for data.

On a CPU each network trains on one thread, and makes its batches on that thread. With a GPU the other cores make them.
"""

import argparse
import logging
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import cv2
import torch

from textspot.core.cores import core_count
from textspot.training.fit import fit
from textspot.training.lessons import lesson_for
from textspot.training.material import Material, prepare_photos
from textspot.training.module import NetworkTraining
from textspot.training.recipe import read_recipe
from textspot.training.start import describe, first_network

RECIPES = Path(__file__).parent.parent / "recipes"
# Each recipe, with how many steps to warm up by and to time.
CASES = {"compact": (24, 24), "swintextspotter/pretrain": (1, 2), "testr/swin-pretrain": (1, 2)}
CPU_BATCH_SIZES = {"detector": 20, "reader": 80, "network": 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--only", choices=CASES, nargs="+", default=list(CASES))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_args()
    on_gpu = options.device == "cuda"
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    print("| Recipe | Network | Images a second | Waiting for data | Last loss |\n|---|---|---|---|---|")
    for case in options.only:
        recipe, (warm_up, steps) = read_recipe(RECIPES / f"{case}.toml").on(options.dataset), CASES[case]
        recipe = replace(recipe, start="random", fonts=(), stages=recipe.stages[-1:])
        with tempfile.TemporaryDirectory() as scratch:
            (stage,) = recipe.stages
            if not on_gpu:
                sized = {n: replace(s, batch_size=CPU_BATCH_SIZES[n], repeats=0) for n, s in stage.schedules.items()}
                stage = replace(stage, **sized)
            material = Material.of(recipe, stage, prepare_photos(recipe, stage, Path(scratch)))
            network = first_network(recipe, info := describe(recipe, None, [material]), None, [material])
            for name, schedule in stage.schedules.items():
                lesson = lesson_for(name, network, info, stage, material, seed=0, workers=on_gpu * (core_count() - 1))
                stream = lesson.batches(0)  # one for both runs, so that the timed one finds its workers started
                lesson = replace(lesson, batches=lambda _, stream=stream: stream, readings=lambda _: [])
                for run, count in enumerate((warm_up, steps) if not on_gpu else (4 * warm_up, 4 * steps)):
                    module = NetworkTraining(lesson, replace(schedule, steps=count, repeats=0, checkpoint_seconds=1e9))
                    fit(module, Path(scratch, f"{name}{run}.ckpt"), options.device)
                rate = count * schedule.batch_size * schedule.accumulate / module.seconds_trained
                waiting, loss = module.seconds_waited / module.seconds_trained, module.trainer.callback_metrics["loss"]
                print(f"| {case} | {name} | {rate:.2f} | {waiting:.0%} | {loss:.2f} |", flush=True)


if __name__ == "__main__":
    main()
