"""Saves the gradients of each network's first step. Under torchrun, each process gets one of the batch's two halves."""

import sys
import warnings
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from pictures import sign

from textspot.core.compact import detector_input
from textspot.core.families import FAMILIES
from textspot.core.paper_input import network_input
from textspot.data.dataset import Label, LabelledImage
from textspot.data.scene import Outlines
from textspot.models.compact.targets import detector_targets
from textspot.models.layers.processes import rank_and_count
from textspot.training.batches import as_tensors
from textspot.training.fit import fit
from textspot.training.group import process_group
from textspot.training.lessons import lesson_for
from textspot.training.material import Material
from textspot.training.module import NetworkTraining
from textspot.training.recipe import Augmentation, Recipe, Schedule, Stage
from textspot.training.start import describe, first_network

SIDE = 96
FIRST = (Label(((8, 8), (60, 8), (60, 30), (8, 30)), "12"), Label(((9, 50), (88, 55), (88, 80), (9, 75)), "345"))
SECONDS = {"words": (Label(((20, 35), (80, 35), (80, 60), (20, 60)), "6"),), "none": ()}


class Watched(NetworkTraining):
    def on_before_optimizer_step(self, _):
        self.gradients = {name: parameter.grad.clone() for name, parameter in self.named_parameters()}


def batch_for(name, labels):
    pixels = [np.asarray(sign(words[0].text if words else "-", (SIDE, SIDE))) for words in labels]
    outlines = tuple(Outlines.of(LabelledImage("", words)) for words in labels)
    if name == "network":
        return {"pictures": network_input(pixels), "sizes_hw": ((SIDE, SIDE),) * len(labels), "outlines": outlines}
    inputs = detector_input(np.stack(pixels))
    if name == "detector":
        targets = [detector_targets(picture, SIDE) for picture in outlines]
        return {"pictures": np.stack(pixels)} | {
            key: np.stack([target[key] for target in targets]) for key in targets[0]
        }
    lengths = np.array([len(words) for words in labels])
    return {
        "input": inputs[:, :1, 32:64],
        "classes": lengths[:, None] + [3, 4],
        "lengths": lengths,
        "loose": lengths == 1,
    }


def save_gradients(folder):
    rank, processes = rank_and_count()
    schedule = Schedule(steps=1, batch_size=1, optimiser="adamw", precision="full", fixed_statistics=True)
    for family in FAMILIES:
        schedules = dict.fromkeys(("detector", "reader") if family == "compact" else ("network",), schedule)
        stage = Stage(augmentation=Augmentation(short_sides=(SIDE,)), **schedules)
        recipe = Recipe(family=family, preset="tiny", start="random", stages=(stage,))
        material = Material.of(recipe, stage, {})
        info = describe(recipe, None, [material])
        with mock.patch("textspot.training.start._DRAWN_SCENES", 2):
            network = first_network(recipe, info, None, [material])
        start = {key: tensor.clone() for key, tensor in network.state_dict().items()}
        for name, (case, second) in ((name, case) for name in schedules for case in SECONDS.items()):
            network.load_state_dict(start)
            (batch,) = as_tensors([batch_for(name, [FIRST, second][rank::processes])])
            lesson = lesson_for(name, network, info, stage, material, seed=0)
            module = Watched(replace(lesson, batches=lambda _, b=batch: iter([b, b]), readings=lambda _: []), schedule)
            with (  # all that is drawn at random
                mock.patch("textspot.models.swintextspotter.anchor_loss.sample", lambda at, n: at.nonzero()[:n, 0]),
                mock.patch("textspot.models.swintextspotter.targets.random_softness", lambda _: 0.03),
            ):
                fit(module, folder / f"{family}-{name}-{case}.ckpt")
            torch.save(module.gradients, folder / f"{family}-{name}-{case}.{rank}.pt")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with process_group("cpu"):
        save_gradients(Path(sys.argv[1]))
