"""Times the papers' full-size models on one thread, beside the stated times of their authors' code.

The weights are random, which changes no amount of work but the decoder's: it seldom stops early. Each case runs once,
without a warm-up and in a process of its own, as the baselines did.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import torch

from textspot.core.alphabet import Alphabet
from textspot.core.families import FAMILIES
from textspot.models.family import networks_of
from textspot.models.stored import torch_runners
from textspot.reading.swintextspotter.spot import SwinTextSpotterSpotting
from textspot.reading.testr.spot import TESTRSpotting


@dataclass(frozen=True)
class Case:
    name: str
    family: str
    preset: str
    size_hw: tuple[int, int]
    baseline_seconds: float  # of process time, on one thread of an AMD EPYC with PyTorch 2.14
    baseline_backbone_seconds: float
    recognised: int = 0


CASES = (
    Case("SwinTextSpotter v2, 100 entries read", "swintextspotter", "v2", (1000, 1333), 79.2, 4.8, 100),
    Case("SwinTextSpotter v2, 20 entries read", "swintextspotter", "v2", (1000, 1333), 79.2, 4.8, 20),
    Case("Swin-TESTR", "testr", "swin-testr", (1368, 1824), 54.0, 11.9),
    Case("TESTR", "testr", "testr", (1368, 1824), 50.1, 9.2),
    Case("TESTR", "testr", "testr", (480, 640), 6.5, 0.8),
)


def measure(case: Case) -> tuple[float, float, float]:
    """Process seconds in all and in the backbone, and peak gigabytes."""
    torch.manual_seed(0)
    settings = replace(FAMILIES[case.family].presets[case.preset], short_side=case.size_hw[0])
    family, alphabet = networks_of(case.family), Alphabet(FAMILIES[case.family].alphabet)
    network, ticks = family.build(settings, alphabet), []
    runners = torch_runners(family.parts(network), threads=1)
    backbone = next(module for name, module in network.named_modules() if name.endswith("backbone"))
    backbone.register_forward_pre_hook(lambda *_: ticks.append(time.process_time()))
    backbone.register_forward_hook(lambda *_: ticks.append(time.process_time()))
    pixels = np.random.default_rng(0).integers(256, size=(*case.size_hw, 3), dtype=np.uint8)
    start = time.process_time()
    if case.recognised:
        spotting = SwinTextSpotterSpotting(runners, settings, alphabet)
        spotting.recognise(spotting.detect(pixels), range(case.recognised))
    else:
        TESTRSpotting(runners, settings, alphabet)(pixels)
    seconds, (before, after) = time.process_time() - start, ticks
    return seconds, after - before, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", type=int, nargs="+", help="the cases' numbers, from 1")
    options = parser.parse_args()
    print("| Model | Size | Seconds | Authors' | Times faster | Backbone, s | Authors' backbone | Peak GB |")
    print("|---" * 8 + "|")
    for case in [CASES[number - 1] for number in options.only] if options.only else CASES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, backbone, gigabytes = pool.submit(measure, case).result()
        times = (seconds, case.baseline_seconds, case.baseline_seconds / seconds, backbone)
        cells = " | ".join(f"{value:.1f}" for value in (*times, case.baseline_backbone_seconds))
        print(f"| {case.name} | {case.size_hw[0]}×{case.size_hw[1]} | {cells} | {gigabytes:.2f} |", flush=True)


if __name__ == "__main__":
    main()
