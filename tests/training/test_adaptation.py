from dataclasses import replace

import pytest
import torch
from pictures import sign

from textspot import TrainingError
from textspot.data.dataset import read_dataset
from textspot.training.adaptation import with_target
from textspot.training.module import Lesson
from textspot.training.recipe import Adaptation, Recipe, Schedule, Stage
from textspot.training.run import Run


def test_the_loss_is_the_sources_plus_a_weight_times_the_targets():
    def lesson(scale):
        return Lesson(None, lambda batch: {"ctc": batch["input"]}, lambda first: iter([{"input": scale * first}]))

    both = with_target(lesson(1), lesson(10), 0.5)
    assert both.losses(next(both.batches(3))) == {"ctc": 3, "target/ctc": 15}


def test_a_target_without_labels_teaches_through_confident_readings(tmp_path):
    (tmp_path / "photos").mkdir()
    sign("MARKET").save(tmp_path / "photos/a.png")

    def learnt(name, **options):
        target = Adaptation(path=tmp_path / "photos", labelled=False, **{"min_score": 0.6} | options)
        stage = Stage(reader=Schedule(steps=2, batch_size=2))
        recipe = Recipe(start="shipped", stages=(replace(stage, adaptation=target),))
        (run := Run(tmp_path / name)).check_folder()
        return run.learn(recipe)

    (info, strong), (_, weak) = learnt("strong"), learnt("weak", weight=0.01)
    assert not torch.equal(strong.reader.head, weak.reader.head)
    assert info.training_data[-2:][0].endswith("photos, model-labelled")
    (image,) = read_dataset(tmp_path / "strong/training/stage-1/model-labelled").images
    assert [(word.text, word.ignore) for word in image.words] == [("MARKET", False)]
    with pytest.raises(TrainingError, match="no reading scores 1"):
        learnt("none", min_score=1)
