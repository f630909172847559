"""Trains one network in this process, keeping a checkpoint from which it can go on."""

import logging
import time
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.pytorch.loggers import TensorBoardLogger

from textspot.core.files import replacing
from textspot.reading.runner import Device
from textspot.training.module import NetworkTraining

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKPOINTS = 60


class _Keeper(Callback):
    """Saves a checkpoint and reports progress, every minute and at the end."""

    def __init__(self, module: NetworkTraining, checkpoint: Path) -> None:
        self._module, self._checkpoint = module, checkpoint
        self._saved_at = time.monotonic()
        self._losses: list[float] = []

    def on_train_batch_end(self, trainer: Trainer, _module: Any, outputs: Any, *_: Any) -> None:
        self._losses.append(float(outputs["loss"]))
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            self._save(trainer)

    def on_train_end(self, trainer: Trainer, _module: Any) -> None:
        self._save(trainer)

    def _save(self, trainer: Trainer) -> None:
        if not self._losses:
            return
        with replacing(self._checkpoint) as draft:
            trainer.save_checkpoint(draft, weights_only=False)
        progress, loss = self._module.progress, sum(self._losses) / len(self._losses)
        minutes_left = self._module.seconds_trained / 60 * (1 - progress) / progress
        logger.info(
            "%s: step %d, loss %.3f, %.0f%% done, %.0f min left",
            *(self._checkpoint.stem, trainer.global_step, loss, 100 * progress, minutes_left),
        )
        self._saved_at, self._losses = time.monotonic(), []


def _has_fast_bfloat16(device: Device) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def fit(module: NetworkTraining, checkpoint: Path, device: Device = "cpu") -> None:
    """Train to the end of the module's schedule, from `checkpoint` if it exists."""
    is_mixed = module.schedule.precision == "mixed" and _has_fast_bfloat16(device)
    trainer = Trainer(
        accelerator=device,
        devices=1,
        precision="bf16-mixed" if is_mixed else "32-true",
        max_steps=module.schedule.steps,
        logger=TensorBoardLogger(checkpoint.parent, name="curves", version=checkpoint.stem),
        log_every_n_steps=25,
        callbacks=[_Keeper(module, checkpoint)],
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(module, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True)
