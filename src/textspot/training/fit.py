"""Trains one network in this process, keeping a checkpoint from which it can go on."""

import logging
import os
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.pytorch.loggers import TensorBoardLogger

from textspot.core.cores import Device
from textspot.core.errors import TrainingError
from textspot.core.files import replacing
from textspot.models.layers.processes import rank_and_count
from textspot.training.module import NetworkTraining

logger = logging.getLogger(__name__)


class _Keeper(Callback):
    """Saves a checkpoint and reports progress, at intervals and at the end."""

    def __init__(self, module: NetworkTraining, checkpoint: Path, curves: TensorBoardLogger) -> None:
        self._module, self._checkpoint, self._curves = module, checkpoint, curves
        self._losses: list[float] = []
        self._saved_at = 0.0

    def on_train_start(self, *_: Any) -> None:
        self._saved_at = self._module.seconds_trained

    def on_train_batch_end(self, trainer: Trainer, _module: Any, outputs: Any, *_: Any) -> None:
        module = self._module
        self._losses.append(float(outputs["loss"]) * module.schedule.accumulate)
        if module.finish_batch() and module.seconds_trained - self._saved_at > module.schedule.checkpoint_seconds:
            self._save(trainer)

    def on_train_end(self, trainer: Trainer, _module: Any) -> None:
        if self._losses:
            self._save(trainer)

    def _save(self, trainer: Trainer) -> None:
        module, name = self._module, self._checkpoint.stem
        if not all(tensor.isfinite().all() for tensor in module.state_dict().values()):
            raise TrainingError(f"The weights are not finite at step {module.global_step}. {module.REMEDY}")
        try:
            with replacing(self._checkpoint) if trainer.is_global_zero else nullcontext(self._checkpoint) as draft:
                trainer.save_checkpoint(draft, weights_only=False)
        except OSError as error:
            raise TrainingError(f"{self._checkpoint}: {error.strerror}. Make room, then add --resume.") from error
        if trainer.is_global_zero:
            readings = module.sample_readings()
            self._curves.experiment.add_text("readings", "".join(f"\n    {r}" for r in readings), module.global_step)
            minutes_left = module.seconds_trained / 60 * (1 - module.progress) / module.progress
            logger.info(
                "%s: step %d, loss %.3f, %.0f%% done, %.0f min left%s",
                *(name, module.global_step, sum(self._losses) / len(self._losses), 100 * module.progress, minutes_left),
                "".join(f"; {reading}" for reading in readings[:3]),
            )
        self._saved_at, self._losses = module.seconds_trained, []


def _has_fast_bfloat16(device: Device) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def fit(module: NetworkTraining, checkpoint: Path, device: Device = "cpu") -> None:
    """Train to the end of the module's schedule, from `checkpoint` if it exists. Under torchrun, by DDP."""
    is_mixed = module.schedule.precision == "mixed" and _has_fast_bfloat16(device)
    processes = rank_and_count()[1]
    here = int(os.environ["LOCAL_WORLD_SIZE"]) if processes > 1 else 1
    curves = TensorBoardLogger(checkpoint.parent, name="curves", version=checkpoint.stem)
    trainer = Trainer(
        accelerator=device,
        strategy="ddp" if processes > 1 else "auto",
        devices=here,
        num_nodes=processes // here,
        precision="bf16-mixed" if is_mixed else "32-true",
        max_steps=module.schedule.steps,
        accumulate_grad_batches=module.schedule.accumulate,
        logger=curves,
        log_every_n_steps=25,
        callbacks=[_Keeper(module, checkpoint, curves)],
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    try:
        trainer.fit(module, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True)
    except torch.OutOfMemoryError as error:
        raise TrainingError("The GPU's memory is full. Lower batch_size, and raise accumulate to match.") from error
