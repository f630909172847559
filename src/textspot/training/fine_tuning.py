"""`textspot train` without a recipe: learn from a user's photos, and keep the result only if it reads them better."""

import logging
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import safetensors.torch

from textspot.core.alphabet import Alphabet, spell
from textspot.core.model_folder import Model, stored_files
from textspot.data.dataset import read_dataset, write_labels
from textspot.data.sources import open_dataset
from textspot.models.stored import write_tensors
from textspot.training.averaging import between
from textspot.training.conventions import settings_for
from textspot.training.export import trained_files
from textspot.training.group import process_group, wait_for_all
from textspot.training.holdout import split
from textspot.training.recipe import Augmentation, RealData, Recipe, Schedule, Stage, credit_for
from textspot.training.run import Run
from textspot.training.stage import START_FILE
from textspot.training.start import new_rows
from textspot.training.verdict import AVERAGE, READER_ALONE, WHOLE, Verdict, examiner

logger = logging.getLogger(__name__)

_UNTIL_TIME_IS_UP = 10**6
_LARGEST_SHORT_SIDE = 896  # both papers train below their test size


@dataclass(frozen=True)
class FineTuning:
    dataset: Path
    start: Model
    minutes: float = 10
    fonts: tuple[Path, ...] = ()
    languages: tuple[str, ...] = ()  # to draw, beside the Latin mix

    def __call__(self, run: Run) -> Verdict | None:
        """Under torchrun, only the first process writes the model and gives a verdict. Raises TextspotError."""
        run.check_folder()
        with process_group(run.chosen_device) as leads:
            is_aside = leads and self._set_aside(run)
            wait_for_all()
            info, network = run.learn(self._recipe(run.work / "taught"))
        if not leads:
            return None
        logger.info("Comparing the model with the one that it started from")
        examine = examiner(
            run.work / ("aside" if is_aside else "taught"),
            run.cache,
            run.chosen_device,
            is_slow=info.family != "compact",
        )
        before = examine(self.start)
        trials = []
        first = safetensors.torch.load_file(run.work / "stage-1" / START_FILE)
        last = {name: tensor.clone() for name, tensor in network.state_dict().items()}
        new = new_rows(self.start, info)
        for blend in (READER_ALONE, AVERAGE, WHOLE) if info.family == "compact" else (AVERAGE, WHOLE):
            network.load_state_dict(state := between(first, last, blend.share_of, new))
            with tempfile.TemporaryDirectory(dir=run.work) as folder:
                after = examine(write_tensors(Path(folder), info, network))
            trials.append((Verdict(before, after, is_aside, blend), state))
        verdict, state = max(trials, key=lambda trial: trial[0].merit)
        if info.family == "compact":
            shares = 100 * verdict.blend.detector, 100 * verdict.blend.rest
            logger.info("Best is %.0f%% of the detector's change and %.0f%% of the reader's", *shares)
        if verdict.is_worse:
            run.finish(self.start.info, stored_files(self.start))
        else:
            network.load_state_dict(state)
            run.finish(info, trained_files(network, info))
        return verdict

    def _set_aside(self, run: Run) -> bool:
        if run.has_begun:  # a new split would judge by images that have been learnt from
            return bool(read_dataset(run.work / "aside").images)
        taught, aside = split(open_dataset(self.dataset, cache=run.cache), Alphabet(self.start.info.alphabet))
        write_labels(run.work / "taught", taught)
        write_labels(run.work / "aside", aside)
        logger.info("Learning from %d images; %d are set aside to judge by", len(taught), len(aside))
        return bool(aside)

    def _recipe(self, folder: Path) -> Recipe:
        """Gentle, and for the compact family mixed with drawn text, so that less is forgotten."""
        info, steps = self.start.info, _UNTIL_TIME_IS_UP
        languages = {"latin": 1.0} | dict.fromkeys(self.languages, 2.0)
        stage = Stage(datasets=(RealData(path=folder, credit=credit_for(self.dataset)),), languages=languages)
        settings = {}
        if info.family == "compact":
            images = read_dataset(folder).images
            texts = [spell(word.text).strip() for image in images for word in image.words if not word.ignore]
            settings = settings_for(images)
            is_new = sum(not Alphabet(info.alphabet).covers(text) for text in texts) > 0.02 * len(texts)
            gentle = Schedule(steps=steps, batch_size=1, warm_up_steps=20, weight_decay=0, fixed_statistics=True)
            stage = replace(
                stage,
                detector=replace(gentle, batch_size=8, real_share=0.7, learning_rate=5e-4),
                reader=replace(gentle, batch_size=32, real_share=0.5, learning_rate=3e-4),
                frozen=("reader-convolutions",) if is_new else (),  # strokes look alike in every script
            )
        else:
            side = min(info.settings.short_side, _LARGEST_SHORT_SIDE)
            sides = tuple(max(side * eighths // 8, 32) for eighths in range(5, 9))
            stage = replace(
                stage,
                augmentation=Augmentation(short_sides=sides, crop_share=0.5),
                network=Schedule(steps=steps, batch_size=1, optimiser="adamw", learning_rate=1e-5, weight_decay=1e-4),
            )
        start = str(self.start.folder)
        plan = Recipe(stages=(stage,), family=info.family, start=start, settings=settings, fonts=self.fonts)
        return replace(plan, grow_alphabet=True).within(self.minutes)
