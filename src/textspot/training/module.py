"""The Lightning module that trains one network on a schedule."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from lightning import LightningModule
from timm.optim import Muon
from torch import Tensor, nn

from textspot.core.arrays import Floats
from textspot.core.errors import TrainingError
from textspot.training.recipe import Schedule

Batches = Callable[[int], Iterator[dict[str, Floats]]]  # from a given step on

_WARM_UP_STEPS = 150
_DECAY_SHARE = 0.7  # the learning rate falls to zero over this last part of the run


class NetworkTraining(LightningModule):
    def __init__(self, network: nn.Module, loss: nn.Module, batches: Batches, schedule: Schedule) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)
        self.loss = loss
        self.schedule = schedule
        self.seconds_trained = 0.0
        self._batches = batches
        self._last_tick = time.monotonic()

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        by_time = self.seconds_trained / 60 / self.schedule.minutes if self.schedule.minutes else 0
        return min(max(self.global_step / self.schedule.steps, by_time), 1)

    def train_dataloader(self) -> Iterator[dict[str, Tensor]]:
        self._last_tick = time.monotonic()
        for batch in self._batches(self.global_step):
            yield {key: torch.from_numpy(array) for key, array in batch.items()}

    def configure_optimizers(self) -> torch.optim.Optimizer:
        """Muon for matrices; it hands the rest to AdamW."""
        parameters = list(self.network.parameters())
        decayed = {"params": [p for p in parameters if p.ndim > 1], "weight_decay": self.schedule.weight_decay}
        groups: list[dict[str, Any]] = [decayed, {"params": [p for p in parameters if p.ndim <= 1]}]
        return Muon(groups, nesterov=True)

    def training_step(self, batch: dict[str, Tensor], _index: int) -> Tensor:
        warm_up = max((self.global_step + 1) / _WARM_UP_STEPS, 10 * self.progress)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.schedule.learning_rate * min(warm_up, 1, (1 - self.progress) / _DECAY_SHARE)
        outputs = self.network(batch["input"].contiguous(memory_format=torch.channels_last))
        with torch.autocast(self.device.type, enabled=False):
            terms = self.loss(outputs, batch)
        total = torch.stack(list(terms.values())).sum()
        if not torch.isfinite(total):
            raise TrainingError(
                f"The loss is not finite at step {self.global_step}. Lower the learning rate and resume."
            )
        self.log_dict(terms | {"loss": total})
        return total

    def on_train_batch_end(self, *_: Any) -> None:
        now = time.monotonic()
        self.seconds_trained += now - self._last_tick
        self._last_tick = now
        self.trainer.should_stop = self.progress >= 1

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["seconds_trained"] = self.seconds_trained

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.seconds_trained = checkpoint["seconds_trained"]
