"""The Lightning module that trains one network on a schedule."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from torch import Tensor, nn

from textspot.core.errors import TrainingError
from textspot.training.batches import Fields
from textspot.training.muon import Muon
from textspot.training.recipe import Schedule

_DECAY_SHARE = 0.7  # without drops, the learning rate falls to zero over this last part of the run


@dataclass(frozen=True)
class Lesson:
    """A network, and what it learns from."""

    network: nn.Module
    losses: Callable[[Fields], dict[str, Tensor]]
    batches: Callable[[int], Iterator[Fields]]  # from a given step on
    rate_factor: Callable[[str], float] = lambda _name: 1.0


def rate_at(schedule: Schedule, step: int, progress: float) -> float:
    warm_up = min(max((step + 1) / max(schedule.warm_up_steps, 1), 10 * progress), 1)
    if schedule.drops is None:
        return schedule.learning_rate * min(warm_up, (1 - progress) / _DECAY_SHARE)
    reached = max(step, progress * schedule.steps)  # a time limit brings the drops forward
    return schedule.learning_rate * warm_up * 0.1 ** sum(reached >= drop for drop in schedule.drops)


class NetworkTraining(LightningModule):
    def __init__(self, lesson: Lesson, schedule: Schedule, seed: int = 0) -> None:
        super().__init__()
        self.network = lesson.network
        self.schedule = schedule
        self.seconds_trained = 0.0
        self._lesson, self._seed = lesson, seed
        self._last_tick = time.monotonic()

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        by_time = self.seconds_trained / 60 / self.schedule.minutes if self.schedule.minutes else 0
        return min(max(self.global_step / self.schedule.steps, by_time), 1)

    def train_dataloader(self) -> Iterator[Fields]:
        self._last_tick = time.monotonic()
        yield from self._lesson.batches(self.global_step)

    def transfer_batch_to_device(self, batch: Fields, device: torch.device, _index: int) -> Fields:
        return {k: torch.as_tensor(v, device=device) if isinstance(v, np.ndarray) else v for k, v in batch.items()}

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
        return Muon(groups, dtype) if is_muon else torch.optim.AdamW(groups, fused=True)

    def training_step(self, batch: Fields, _index: int) -> Tensor:
        torch.manual_seed((self._seed << 32) + self.global_step)  # so that a resumed run drops the same paths
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = group["factor"] * rate_at(self.schedule, self.global_step, self.progress)
        terms = self._lesson.losses(batch)
        total = torch.stack([term.float() for term in terms.values()]).sum()
        if not torch.isfinite(total):
            raise TrainingError(
                f"The loss is not finite at step {self.global_step}. Lower the learning rate and resume."
            )
        self.log_dict(terms | {"loss": total})
        return total

    def on_before_optimizer_step(self, _optimizer: Any) -> None:
        """Lightning's own clipping refuses a fused optimiser."""
        nn.utils.clip_grad_norm_(self.network.parameters(), self.schedule.clip, foreach=True)

    def on_train_batch_end(self, *_: Any) -> None:
        now = time.monotonic()
        self.seconds_trained += now - self._last_tick
        self._last_tick = now
        self.trainer.should_stop = self.progress >= 1

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["seconds_trained"] = self.seconds_trained

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.seconds_trained = checkpoint["seconds_trained"]
