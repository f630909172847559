"""The papers' authors' checkpoints, as model folders."""

from pathlib import Path

from textspot.core.errors import ModelError
from textspot.core.families import FAMILIES
from textspot.core.model_folder import Model, ModelInfo, refuse_to_overwrite
from textspot.data.formats.coco import read_alphabet
from textspot.models.family import PaperNetworks, networks_of
from textspot.models.layers.checkpoint import load_strictly, read_state
from textspot.models.stored import write_tensors

DEFAULT_PRESET = "total-text"


def import_checkpoint(
    checkpoint: Path, output: Path, *, preset: str = DEFAULT_PRESET, alphabet: Path | None = None
) -> Model:
    """`preset` gives what shapes cannot tell. `alphabet` is a UTF-8 file of characters. Raises TextspotError."""
    refuse_to_overwrite(output)
    characters = read_alphabet(alphabet) if alphabet else None
    state = read_state(checkpoint)
    for name in FAMILIES:
        family = networks_of(name)
        if isinstance(family, PaperNetworks) and family.recognises(state):
            break
    else:
        raise ModelError(f"{checkpoint}: these tensors are neither SwinTextSpotter's nor TESTR's.")
    try:
        imported = family.from_authors(state, preset, characters)
        network = family.build(imported.settings, imported.alphabet)
        load_strictly(network, imported.tensors, imported.their_names)
    except (ModelError, ValueError) as error:
        raise ModelError(f"{checkpoint}: {error}") from error
    info = ModelInfo(
        family=name,
        settings=imported.settings,
        alphabet=imported.alphabet.characters,
        licence="That of the imported checkpoint",
        training_data=(f"Imported from {checkpoint.name}",),
    )
    return write_tensors(output, info, network)
