"""The recipe that `textspot train` follows when it is given none."""

from pathlib import Path

from textspot.core.model_folder import Model
from textspot.training.recipe import Augmentation, RealData, Recipe, Schedule, Stage

_UNTIL_TIME_IS_UP = 10**6
_MINUTES = 10
_LARGEST_SHORT_SIDE = 896  # both papers train below their test size


def fine_tuning(dataset: Path, model: Model) -> Recipe:
    """Go on from a model, gently. The compact family also gets drawn text, so that less is forgotten."""
    datasets, steps = (RealData(path=dataset),), _UNTIL_TIME_IS_UP
    if model.info.family == "compact":
        stage = Stage(
            datasets=datasets,
            detector=Schedule(steps=steps, batch_size=12, real_share=0.5, learning_rate=2e-4),
            reader=Schedule(steps=steps, batch_size=48, real_share=0.3, learning_rate=2e-4),
        )
    else:
        side = min(model.info.settings.short_side, _LARGEST_SHORT_SIDE)
        stage = Stage(
            datasets=datasets,
            augmentation=Augmentation(short_sides=tuple(max(side * n // 8, 32) for n in range(5, 9)), crop_share=0.5),
            network=Schedule(steps=steps, batch_size=1, optimiser="adamw", learning_rate=1e-5, weight_decay=1e-4),
        )
    recipe = Recipe(family=model.info.family, start=str(model.folder), grow_alphabet=True, stages=(stage,))
    return recipe.within(_MINUTES)
