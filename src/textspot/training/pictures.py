"""The batches of the families that train on whole pictures."""

import numpy as np

from textspot.core.arrays import Random
from textspot.core.paper_input import network_input
from textspot.data.scene import Scene
from textspot.synth.scenes import draw_scene
from textspot.training.augment import augment
from textspot.training.batches import Batches, Fields
from textspot.training.material import Material
from textspot.training.recipe import Augmentation, Schedule


class PictureBatches(Batches):
    def __init__(
        self, material: Material, schedule: Schedule, seed: int, changes: Augmentation, size_multiple: int
    ) -> None:
        super().__init__(material, schedule, seed)
        self._changes, self._size_multiple = changes, size_multiple

    def __getitem__(self, index: int) -> list[Fields]:
        random = np.random.default_rng([self.seed, 2, index])
        scenes = [augment(random, self.scene(random), self._changes) for _ in range(self.schedule.batch_size)]
        return [
            {
                "pictures": network_input([scene.pixels for scene in scenes], self._size_multiple),
                "sizes_hw": tuple(scene.pixels.shape[:2] for scene in scenes),
                "outlines": tuple(scene.outlines for scene in scenes),
            }
        ]

    def scene(self, random: Random) -> Scene:
        if self.material.photos and random.random() < self.schedule.real_share:
            return self.material.photo(random)
        side = min(self._changes.short_sides)
        return draw_scene(random, self.material.writing, self.material.backgrounds, (side, side), "signs")
