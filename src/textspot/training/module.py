"""The Lightning module that trains one network on a schedule."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn

from textspot.core.errors import TrainingError
from textspot.models.layers.processes import mean_over, rank_and_count
from textspot.training.batches import Fields
from textspot.training.muon import Muon
from textspot.training.recipe import Schedule
from textspot.training.replay import replayed

_DECAY_SHARE = 0.7  # without drops, the learning rate falls to zero over this last part of the run
# New characters start far behind. At a slower rate the rest of the network bends to make up for them, and forgets.
_NEW_ROWS_RATE, _MOST_HASTE = 0.006, 20


@dataclass(frozen=True)
class Lesson:
    """A network, and what it learns from."""

    network: nn.Module
    losses: Callable[[Fields], dict[str, Tensor]]
    batches: Callable[[int], Iterator[Fields]]  # from a given batch on
    rate_factor: Callable[[str], float] = lambda _name: 1.0
    readings: Callable[[Fields], list[str]] = lambda _batch: []
    new_rows: Mapping[Tensor, list[int]] = field(default_factory=dict)  # of characters that its start lacked


def rate_at(schedule: Schedule, step: int, progress: float) -> float:
    warm_up = min(max((step + 1) / max(schedule.warm_up_steps, 1), 10 * progress), 1)
    if schedule.drops is None:
        return schedule.learning_rate * min(warm_up, (1 - progress) / _DECAY_SHARE)
    reached = max(step, progress * schedule.steps)  # a time limit brings the drops forward
    return schedule.learning_rate * warm_up * 0.1 ** sum(reached >= drop for drop in schedule.drops)


def _hasten(optimiser: torch.optim.Optimizer, table: Tensor, rows: list[int], factor: float) -> None:
    """Gives these rows a rate of their own. An optimiser has only one for each tensor."""
    before: list[Tensor] = []

    def stretch_step(*_: Any) -> None:
        table.data[rows] = before.pop().lerp(table.data[rows], factor)

    optimiser.register_step_pre_hook(lambda *_: before.append(table.data[rows]))
    optimiser.register_step_post_hook(stretch_step)


class NetworkTraining(LightningModule):
    REMEDY = "The last checkpoint is intact: lower the learning rate, and add --resume."

    def __init__(self, lesson: Lesson, schedule: Schedule, seed: int = 0) -> None:
        super().__init__()
        self.network = lesson.network
        self.schedule = schedule
        self.seconds_trained = self.seconds_waited = 0.0  # the second is for data, since this process began
        self._batch: Fields = {}
        self._batches_done = 0
        self._lesson, self._seed = lesson, seed
        self._last_tick = time.monotonic()

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        by_time = self.seconds_trained / 60 / self.schedule.minutes if self.schedule.minutes else 0
        return min(max(self.global_step / self.schedule.steps, by_time), 1)

    def train_dataloader(self) -> Iterator[Fields]:
        self._batches_done = self.global_step * self.schedule.accumulate
        self._last_tick = asked = time.monotonic()
        batches = map(self._on_device, self._lesson.batches(self._batches_done))
        for batch in replayed(batches, self.schedule.repeats, self._seed) if self.schedule.repeats else batches:
            self.seconds_waited += time.monotonic() - asked
            yield batch
            asked = time.monotonic()

    def _on_device(self, batch: Fields) -> Fields:
        if self.device.type == "cpu":
            return batch
        tensors = {key: value.pin_memory() for key, value in batch.items() if isinstance(value, Tensor)}
        return batch | {key: tensor.to(self.device, non_blocking=True) for key, tensor in tensors.items()}

    def transfer_batch_to_device(self, batch: Fields, *_: Any) -> Fields:
        """It is there already, so that one that is shown again does not travel again."""
        return batch

    def configure_optimizers(self) -> torch.optim.Optimizer:
        """Muon takes the matrices, which alone decay, and hands the rest to AdamW."""
        is_muon, alike = self.schedule.optimiser == "muon", defaultdict(list)
        for name, parameter in self.network.named_parameters():
            if parameter.requires_grad:
                alike[self._lesson.rate_factor(name), parameter.ndim > 1 or not is_muon].append(parameter)
        groups: list[dict[str, Any]] = [
            {"params": parameters, "factor": factor, "weight_decay": self.schedule.weight_decay * decays}
            for (factor, decays), parameters in alike.items()
        ]
        dtype = torch.bfloat16 if self.trainer.precision == "bf16-mixed" else torch.float32
        optimiser = Muon(groups, dtype) if is_muon else torch.optim.AdamW(groups, fused=True)
        for table, rows in self._lesson.new_rows.items():
            _hasten(optimiser, table, rows, min(max(_NEW_ROWS_RATE / self.schedule.learning_rate, 1), _MOST_HASTE))
        return optimiser

    def training_step(self, batch: Fields, _index: int) -> Tensor:
        (rank, processes), self._batch = rank_and_count(), batch
        torch.manual_seed((self._seed << 32) + self._batches_done * processes + rank)  # a resumed run draws the same
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = group["factor"] * rate_at(self.schedule, self.global_step, self.progress)
        terms = self._lesson.losses(batch)
        loss = torch.stack([term.float() for term in terms.values()]).sum()
        if not torch.isfinite(loss):
            raise TrainingError(f"The loss is not finite at step {self.global_step}. {self.REMEDY}")
        self.log_dict(terms | {"loss": loss})
        return loss

    def on_before_optimizer_step(self, _optimizer: Any) -> None:
        """Lightning's own clipping refuses a fused optimiser."""
        nn.utils.clip_grad_norm_(self.network.parameters(), self.schedule.clip, foreach=True)

    def finish_batch(self) -> bool:
        """Returns whether it ended a step. All processes keep one clock, so that they save and stop together."""
        self._batches_done += 1
        if self._batches_done % self.schedule.accumulate:
            return False
        now = time.monotonic()
        self.seconds_trained += float(mean_over(torch.tensor(now - self._last_tick, device=self.device), 1))
        self._last_tick = now
        self.trainer.should_stop = self.progress >= 1
        return True

    def sample_readings(self) -> list[str]:
        return self._lesson.readings(self._batch)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["seconds_trained"] = self.seconds_trained

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.seconds_trained = checkpoint["seconds_trained"]
