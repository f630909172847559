"""The detector's batches: square crops of real and drawn pictures, at many scales and angles."""

import cv2
import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats, Pixels, Random
from textspot.core.geometry import rotation, scaling, translation, warp
from textspot.data.scene import Scene
from textspot.models.compact.targets import detector_targets
from textspot.synth.camera import photograph
from textspot.synth.chance import log_uniform, pick
from textspot.synth.scenes import draw_scene
from textspot.training.batches import Batches, Fields
from textspot.training.material import Material
from textspot.training.recipe import Schedule

_TURNED_SHARE = 0.4
_ANYWHERE_SHARE = 0.2  # of real crops; the rest are round a word, and hold too little of what is not text
_GREATEST_ZOOM = 2.5


class CropBatches(Batches):
    def __init__(self, material: Material, schedule: Schedule, seed: int, side: int) -> None:
        super().__init__(material, schedule, seed)
        self._side = side

    def __getitem__(self, index: int) -> list[Fields]:
        random, material = np.random.default_rng([self.seed, 0, index]), self.material
        scenes = [
            _real_crop(random, material, self._side)
            if material.photos and random.random() < self.schedule.real_share
            else _drawn_crop(random, material, self._side)
            for _ in range(self.schedule.batch_size)
        ]
        targets = [detector_targets(scene.outlines, self._side) for scene in scenes]
        pictures = np.stack([scene.pixels for scene in scenes])
        return [{"pictures": pictures} | {key: np.stack([target[key] for target in targets]) for key in targets[0]}]


def _real_crop(random: Random, material: Material, side: int) -> Scene:
    scene = material.photo(random)
    if scene.outlines.texts and random.random() > _ANYWHERE_SHARE:
        word = scene.outlines.ribbons[int(random.integers(len(scene.outlines.texts)))]
        wanted = random.lognormal(np.log(19), 0.45) if random.random() < 0.75 else log_uniform(random, 8, 150)
        scale = min(max(wanted, 7) / max(float(ribbons.height(word)), 1), _GREATEST_ZOOM)
        centre = word.mean(axis=(0, 1)) + random.uniform(-0.38, 0.38, 2) * side / scale
    else:
        scale = log_uniform(random, 320, 1000) / np.sqrt(scene.pixels[..., 0].size)
        centre = random.random(2) * scene.pixels.shape[1::-1]
    size = np.array(scene.pixels.shape[1::-1])
    reach = np.minimum(0.46 * side / scale, size / 2)  # little is learnt from what lies off the picture
    crop = _view(random, scene, np.clip(centre, reach, size - reach), scale, side)
    pixels = _recolour(random, crop.pixels)
    return Scene(
        photograph(random, pixels, pick(random, [1, 1.6])) if random.random() < 0.35 else pixels, crop.outlines
    )


def _drawn_crop(random: Random, material: Material, side: int) -> Scene:
    scene = draw_scene(random, material.writing, material.backgrounds, (side, side))
    if random.random() < 0.55:
        return scene
    scale = log_uniform(random, 0.4, 0.8) if random.random() < 0.15 else log_uniform(random, 1, 1.4)
    return _view(random, scene, random.uniform(0.35, 0.65, 2) * side, scale, side)


def _view(random: Random, scene: Scene, centre: Floats, scale: float, side: int) -> Scene:
    angle = random.normal(0, 6) * (random.random() < 0.6)
    if random.random() < _TURNED_SHARE:
        angle += random.uniform(-180, 180) if random.random() < 0.85 else pick(random, [90, 180, 270])
    stretch, shear = random.lognormal(0, 0.1), np.eye(3)
    shear[0, 1], shear[1, 0] = random.normal(0, 0.09, 2) * (random.random() < 0.4)
    matrix = rotation(angle) @ shear @ scaling(scale * stretch, scale / stretch) @ translation(*-centre)
    matrix = translation(side / 2, side / 2) @ matrix
    fill = pick(random, [0, 128, 255])
    return Scene(warp(scene.pixels, matrix, side, side, (fill, fill, fill)), scene.outlines.moved(matrix))


def _recolour(random: Random, pixels: Pixels) -> Pixels:
    if random.random() < 0.25:
        return pixels
    mixing = np.eye(3)[random.permutation(3)] if random.random() < 0.3 else np.eye(3)
    greyness = 1 if random.random() < 0.08 else random.uniform(-0.3, 0.5)
    mixing = (
        ((1 - greyness) * mixing + greyness / 3) * log_uniform(random, 0.55, 1.35) * random.lognormal(0, 0.06, (3, 1))
    )
    mixing *= -1 if random.random() < 0.08 else 1
    return cv2.transform(pixels, np.column_stack([mixing, 120 + random.normal(0, 22) - 120 * mixing.sum(axis=1)]))
