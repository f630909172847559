"""Checkpoints in the layout of TESTR's own code, with ResNet-50 or a detection-style Swin-T as the backbone."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from textspot.core.alphabet import Alphabet
from textspot.core.errors import ModelError
from textspot.core.testr import ALPHABET, BEZIER_POINTS, TESTRSettings, class_texts
from textspot.models.family import Imported
from textspot.models.layers.checkpoint import shape_of
from textspot.models.layers.names import renamed
from textspot.models.layers.swin import authors_swin_key
from textspot.models.testr.network import TESTR

PREFIX = "testr."
_THEIR_TRUNK, _OUR_TRUNK = PREFIX + "backbone.0.backbone.", "backbone.pretrained."

# What a checkpoint does not store, as the authors test each benchmark.
_BENCHMARKS: dict[str, dict[str, Any]] = {
    "total-text": {"short_side": 1600, "longest_side": 1824, "min_score": 0.45},
    "ctw1500": {"short_side": 1000, "longest_side": 1824, "min_score": 0.7},
    "icdar2015": {"short_side": 1440, "longest_side": 4000, "min_score": 0.3},
}
_CTW1500_BEZIER_MIN_SCORE = 0.6

_OURS_AND_THEIRS = (
    ("^encoder.layers.#.feed_forward.norm.", "^encoder.layers.#.norm2."),
    ("^encoder.layers.", "^transformer.encoder.layers."),
    ("^encoder.projections.#.norm.", "^input_proj.#.1."),
    ("^encoder.projections.#.", "^input_proj.#.0."),
    ("^encoder.level_codes", "^transformer.level_embed"),
    (".regress.0.", ".regress.layers.0."),
    (".regress.2.", ".regress.layers.1."),
    (".regress.last.", ".regress.layers.2."),
    ("^proposer.prepare.0.", "^transformer.enc_output."),
    ("^proposer.prepare.1.", "^transformer.enc_output_norm."),
    ("^proposer.describe.0.", "^transformer.pos_trans."),
    ("^proposer.describe.1.", "^transformer.pos_trans_norm."),
    ("^proposer.classify.", "^transformer.bbox_class_embed."),
    ("^proposer.regress.", "^transformer.bbox_embed."),
    ("^location.layers.", "^transformer.decoder.layers."),
    ("^location.start", "^ctrl_point_embed.weight"),
    ("^location.classify.", "^ctrl_point_class.0."),
    ("^location.regress.", "^ctrl_point_coord.0."),
    ("^characters.layers.", "^transformer.decoder.layers."),
    ("^characters.start", "^text_embed.weight"),
    ("^characters.classify.", "^text_class."),
    # Inside the layers
    (".attention.project.", ".self_attn.output_proj."),
    (".attention.", ".self_attn."),
    (".attention_norm.", ".norm1."),
    (".cross.project.", ".attn_cross.output_proj."),
    (".cross.", ".attn_cross."),
    (".cross_norm.", ".norm_cross."),
    (".within.", ".attn_intra."),
    (".within_norm.", ".norm_intra."),
    (".between.", ".attn_inter."),
    (".between_norm.", ".norm_inter."),
    (".qkv.", ".in_proj_"),
    (".project.", ".out_proj."),
    (".offsets.", ".sampling_offsets."),
    (".weights.", ".attention_weights."),
    (".values.", ".value_proj."),
    (".feed_forward.widen.", ".linear1."),
    (".feed_forward.narrow.", ".linear2."),
    (".feed_forward.norm.", ".norm3."),
)


def from_authors(state: Mapping[str, Tensor], benchmark: str, characters: str | None) -> Imported:
    settings, alphabet = _settings(state, benchmark), _alphabet(state, characters)
    with torch.device("meta"):
        names = {name: _their_name(name, settings) for name in TESTR(settings, alphabet).state_dict()}
    return Imported(settings, alphabet, {ours: state[key] for ours, key in names.items() if key in state}, names)


def _their_name(name: str, settings: TESTRSettings) -> str:
    if name.startswith(_OUR_TRUNK):
        rename = authors_swin_key if settings.backbone == "swin-t" else _resnet_key
        return _THEIR_TRUNK + rename(name.removeprefix(_OUR_TRUNK))
    theirs = PREFIX + renamed(name, _OURS_AND_THEIRS)
    # Each of their layers holds both decoders, and a suffix marks the character decoder's parts.
    return re.sub(r"layers\.\d+\.\w+", r"\g<0>_text", theirs) if name.startswith("characters.") else theirs


def _resnet_key(name: str) -> str:
    return re.sub(r"^stages\.(\d)", lambda stage: f"res{int(stage[1]) + 2}", name).replace("stem", "stem.conv1")


def _settings(state: Mapping[str, Tensor], benchmark: str) -> TESTRSettings:
    if benchmark not in _BENCHMARKS:
        raise ModelError(f"the presets for a TESTR checkpoint are {', '.join(_BENCHMARKS)}, not {benchmark!r}.")

    def rows(name: str) -> int:
        return shape_of(state, PREFIX + name, 2)[0]

    def layers(stack: str) -> int:
        found = (re.match(rf"{PREFIX}transformer\.{stack}\.layers\.(\d\d?)\.", key) for key in state)
        return 1 + max((int(match[1]) for match in found if match), default=0)

    points = rows("ctrl_point_embed.weight")
    settings = TESTRSettings(
        backbone="swin-t" if any(key.startswith(_THEIR_TRUNK + "layers.") for key in state) else "resnet-50",
        levels=1 if rows("transformer.level_embed") == 1 else 4,
        encoder_layers=layers("encoder"),
        decoder_layers=layers("decoder"),
        outline="bezier" if points == BEZIER_POINTS else "polygon",
        points=points,
        slots=rows("text_embed.weight"),
        **_BENCHMARKS[benchmark],
    )
    if (benchmark, settings.outline) == ("ctw1500", "bezier"):
        return replace(settings, min_score=_CTW1500_BEZIER_MIN_SCORE)
    return settings


def _alphabet(state: Mapping[str, Tensor], characters: str | None) -> Alphabet:
    name = PREFIX + "text_class.weight"
    alphabet, stored = Alphabet(ALPHABET if characters is None else characters), shape_of(state, name, 2)[0]
    if spare := stored - len(class_texts(alphabet.characters)):
        count = len(alphabet.characters)
        raise ModelError(
            f"the tensor {name} is for an alphabet of {count + spare} characters, not {count}. "
            "Give the model's own, in class order, with --alphabet."
        )
    return alphabet
