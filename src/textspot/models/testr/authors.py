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
from textspot.models.layers.swin import rename_swin_key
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

# From our names to theirs, applied in order. "#" holds the place of the character decoder's suffix.
_RENAMES = (
    (
        r"^characters\.layers\.(\d+)\.(feed_forward\.)?(\w+)",
        r"location.layers.\1.\2\3#",
    ),
    (r"^location\.layers", "transformer.decoder.layers"),
    (r"^encoder\.layers\.(\d+)\.feed_forward\.norm", r"encoder.layers.\1.norm2"),
    (r"^encoder\.layers", "transformer.encoder.layers"),
    (r"\.attention_norm", ".norm1"),
    (r"\.attention\.", ".self_attn."),
    (r"\.feed_forward\.widen", ".linear1"),
    (r"\.feed_forward\.narrow", ".linear2"),
    (r"\.feed_forward\.norm", ".norm3"),
    (r"\.within", ".intra"),
    (r"\.between", ".inter"),
    (r"\.(intra|inter|cross)_norm", r".norm_\1"),
    (r"\.(intra|inter|cross)\b", r".attn_\1"),
    (r"#", "_text"),
    (r"\.qkv\.", ".in_proj_"),
    (r"(int(?:ra|er)\w*)\.project", r"\1.out_proj"),
    (r"\.project\.", ".output_proj."),
    (r"\.offsets", ".sampling_offsets"),
    (r"\.weights", ".attention_weights"),
    (r"\.values", ".value_proj"),
    (r"^encoder\.projections\.(\d)\.(weight|bias)", r"input_proj.\1.0.\2"),
    (r"^encoder\.projections\.(\d)\.norm", r"input_proj.\1.1"),
    (r"^encoder\.level_codes", "transformer.level_embed"),
    (r"\.regress\.0", ".regress.layers.0"),
    (r"\.regress\.2", ".regress.layers.1"),
    (r"\.regress\.last", ".regress.layers.2"),
    (r"^proposer\.prepare\.0", "transformer.enc_output"),
    (r"^proposer\.prepare\.1", "transformer.enc_output_norm"),
    (r"^proposer\.describe\.0", "transformer.pos_trans"),
    (r"^proposer\.describe\.1", "transformer.pos_trans_norm"),
    (r"^proposer\.classify", "transformer.bbox_class_embed"),
    (r"^proposer\.regress", "transformer.bbox_embed"),
    (r"^location\.start", "ctrl_point_embed.weight"),
    (r"^location\.classify", "ctrl_point_class.0"),
    (r"^location\.regress", "ctrl_point_coord.0"),
    (r"^characters\.start", "text_embed.weight"),
    (r"^characters\.classify", "text_class"),
)


def from_authors(state: Mapping[str, Tensor], benchmark: str, characters: str | None) -> Imported:
    settings, alphabet = _settings(state, benchmark), _alphabet(state, characters)
    with torch.device("meta"):
        names = {name: _their_name(name) for name in TESTR(settings, alphabet).state_dict()}
    if settings.backbone == "swin-t":
        trunk = (key for key in state if key.startswith(_THEIR_TRUNK))
        names |= {_OUR_TRUNK + ours: key for key in trunk if (ours := rename_swin_key(key.removeprefix(_THEIR_TRUNK)))}
    return Imported(settings, alphabet, {ours: state[key] for ours, key in names.items() if key in state}, names)


def _their_name(name: str) -> str:
    if name.startswith(_OUR_TRUNK):
        name = re.sub(r"^stages\.(\d)", lambda stage: f"res{int(stage[1]) + 2}", name.removeprefix(_OUR_TRUNK))
        return _THEIR_TRUNK + name.replace("stem", "stem.conv1")
    for ours, theirs in _RENAMES:
        name = re.sub(ours, theirs, name)
    return PREFIX + name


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
