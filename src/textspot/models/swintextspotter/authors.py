"""The authors' checkpoints: their tensor names, and the settings that their shapes imply."""

import math
import re
import statistics
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from textspot.core.alphabet import Alphabet
from textspot.core.errors import ModelError
from textspot.core.swintextspotter import ALPHABET, PRESETS, SwinTextSpotterSettings
from textspot.models.family import Imported
from textspot.models.layers.checkpoint import shape_of
from textspot.models.layers.names import renamed
from textspot.models.layers.swin import authors_swin_key
from textspot.models.swintextspotter.network import SwinTextSpotter

_WORDS = "head.rec_stage."
_DECODER = _WORDS + "seq_decoder.seq_decoder."
_PUBLISHED_LIST = 5461  # entries in the authors' ReCTS alphabet

# What shapes cannot tell: the thresholds of v1 and v2, then other settings.
_BENCHMARKS: dict[str, tuple[float, float, dict[str, Any]]] = {
    "total-text": (0.4, 0.4, {"spelling": "alphanumeric"}),
    "icdar2015": (0.1, 0.26, {"spelling": "alphanumeric", "outline": "rectangle"}),  # no score under 0.1 is kept
    "ctw1500": (0.4, 0.45, {"max_length": 100, "label_length": 100}),
    "vintext": (0.5, 0.4, {"spelling": "vietnamese"}),
    "rects": (0.4, 0.45, {}),
    "pretrain": (0.4, 0.45, {}),
}

_OURS_AND_THEIRS = (
    ("^detector.pyramid.laterals.#.", "^backbone.fpn_lateral#."),
    ("^detector.pyramid.outputs.#.", "^backbone.fpn_output#."),
    ("^detector.dilated.levels.", "^head.conv."),
    ("^detector.proposals.mix.", "^proposal_generator.rpn_head.conv."),
    ("^detector.proposals.score.", "^proposal_generator.rpn_head.objectness_logits."),
    ("^detector.proposals.move.", "^proposal_generator.rpn_head.anchor_deltas."),
    ("^detector.proposals.boxes_cxcywh", "^init_proposal_boxes.weight"),
    ("^detector.queries", "^pos_embeddings.weight"),
    ("^detector.basis.", "^mask_encoding."),
    ("^detector.stages.", "^head.head_series."),
    ("^detector.confer.", f"^{_WORDS}attend."),
    (".score.hidden.", ".cls_module."),
    (".score.output.", ".class_logits."),
    (".move.hidden.", ".reg_module."),
    (".move.output.", ".bboxes_delta."),
    (".mask.hidden.", ".mask_module."),
    (".mask.output.", ".mask_logits."),
    (".summarise.0.", ".inst_interact.out_layer."),
    (".summarise.1.", ".inst_interact.norm3."),
    # Recognition Alignment
    ("^recogniser.alignment.#.", "^head.cnn.#."),
    ("^recogniser.alignment.dense.", f"^{_WORDS}seq_encoder.layers.0.blocks."),
    ("^recogniser.alignment.halve.offsets.", f"^{_WORDS}seq_encoder.layers.0.downsample.conv2_offset."),
    ("^recogniser.alignment.halve.mix.", f"^{_WORDS}seq_encoder.layers.0.downsample.conv2."),
    ("^recogniser.alignment.halved_norm.", f"^{_WORDS}seq_encoder.layers.0.downsample.norm_layer."),
    ("^recogniser.alignment.halved.", f"^{_WORDS}seq_encoder.layers.1.blocks."),
    ("^recogniser.alignment.norm.", f"^{_WORDS}seq_encoder.norm1."),
    (".branches.nearby.qkv.", ".attn.h_qkv."),
    (".branches.nearby.project.", ".attn.h_proj."),
    (".branches.overall.query.", ".attn.l_q."),
    (".branches.overall.key_value.", ".attn.l_kv."),
    (".branches.overall.project.", ".attn.l_proj."),
    (".mlp_norm.", ".norm2."),
    (".#.widen.", ".#.mlp.fc1."),
    (".#.spread.", ".#.mlp.dwconv.dwconv."),
    (".#.narrow.", ".#.mlp.fc2."),
    # Recognition Conversion
    ("^recogniser.conversion.", f"^{_WORDS}"),
    (".shrink.", ".k_encoder."),
    (".grow_gates.", ".k_decoder_det."),
    (".grow_features.", ".k_decoder_rec."),
    (".finish.0.", ".k_decoder_det.2.1."),
    (".finish.1.", ".k_decoder_det.2.2."),
    (f"^{_WORDS}layers.", f"^{_WORDS}transformer_encoder.layers."),
    (".layers.#.feed_forward.norm.", ".layers.#.norm2."),
    # TLSAM
    ("^recogniser.tlsam.", f"^{_WORDS}TLSAM."),
    (".#.summarise.", ".#.pool_layers.0."),
    (".#.qkv.", ".#.attn.qkv."),
    (".#.project.", ".#.attn.proj."),
    (".position_bias.table", ".attn.relative_position_bias_table"),
    (".summary_bias", ".attn.relative_position_bias_table_to_windows.0"),
    (".mlp.0.", ".norm2."),
    (".mlp.1.", ".mlp.fc1."),
    (".mlp.3.", ".mlp.fc2."),
    # The decoder
    ("^recogniser.memory.column_codes", f"^{_WORDS}seq_decoder.x_onehot.weight"),
    ("^recogniser.memory.row_codes", f"^{_WORDS}seq_decoder.y_onehot.weight"),
    ("^recogniser.memory.mix.", f"^{_WORDS}seq_decoder.seq_encoder.0."),
    ("^recogniser.memory.keys.", f"^{_DECODER}attn.attn."),
    ("^decoder.query.", f"^{_DECODER}attn.attn."),
    ("^decoder.relevance", f"^{_DECODER}attn.v"),
    ("^decoder.embedding.", f"^{_DECODER}embedding."),
    ("^decoder.previous.", f"^{_DECODER}word_linear."),
    ("^decoder.input_gates.weight", f"^{_DECODER}rnn.weight_ih"),
    ("^decoder.input_gates.bias", f"^{_DECODER}rnn.bias_ih"),
    ("^decoder.state_gates.weight", f"^{_DECODER}rnn.weight_hh"),
    ("^decoder.state_gates.bias", f"^{_DECODER}rnn.bias_hh"),
    ("^decoder.classify.", f"^{_DECODER}out."),
    # Layers found in several parts
    (".attend.attention.qkv.", ".self_attn.in_proj_"),
    (".attend.attention.project.", ".self_attn.out_proj."),
    (".attend.norm.", ".norm1."),
    (".attention_norm.", ".norm1."),
    (".dynamic.generate.", ".inst_interact.dynamic_layer."),
    (".dynamic.inner_norm.", ".inst_interact.norm1."),
    (".dynamic.outer_norm.", ".inst_interact.norm2."),
    (".dynamic_norm.", ".norm2."),
    (".feed_forward.widen.", ".linear1."),
    (".feed_forward.narrow.", ".linear2."),
    (".feed_forward.norm.", ".norm3."),
)


def recognises(state: Mapping[str, Tensor]) -> bool:
    return any(key.startswith((_WORDS, "head.head_series.", "mask_encoding.")) for key in state)


def their_name(name: str) -> str:
    if name.startswith("detector.backbone."):
        return "backbone.bottom_up." + authors_swin_key(name.removeprefix("detector.backbone."))
    theirs = renamed(name, _OURS_AND_THEIRS)
    return re.sub(r"(fpn_\D+)(\d)", lambda level: f"{level[1]}{int(level[2]) + 2}", theirs)  # they count from stride 1


def from_authors(state: Mapping[str, Tensor], preset: str, characters: str | None) -> Imported:
    if preset not in _BENCHMARKS:
        raise ModelError(f"SwinTextSpotter has no preset '{preset}'. Choose from {', '.join(_BENCHMARKS)}.")
    class_count = _class_count(state)
    try:
        alphabet = _alphabet(characters, class_count)
        settings = replace(
            _settings(state, preset), embedding_width=class_count, spare_classes=class_count - alphabet.class_count
        )
    except ValueError as error:
        raise ModelError(f"{error}.") from error
    with torch.device("meta"):
        their_names = {name: their_name(name) for name in SwinTextSpotter(settings, alphabet).state_dict()}
    tensors = {name: state[theirs] for name, theirs in their_names.items() if theirs in state}

    width = settings.width
    both = _checked(state, f"{_DECODER}attn.attn.weight", width, 2 * width + sum(settings.decoder_size_hw) // 2)
    tensors["decoder.query.weight"], tensors["recogniser.memory.keys.weight"] = both[:, :width], both[:, width:]
    if (name := "recogniser.alignment.halve.mix.weight") in their_names:
        tensors[name] = _checked(state, their_names[name], width, width, 3, 3).permute(0, 2, 3, 1).flatten(1)
    return Imported(settings, alphabet, tensors, their_names)


def _checked(state: Mapping[str, Tensor], name: str, *shape: int) -> Tensor:
    if shape_of(state, name, len(shape)) != shape:
        raise ModelError(f"the tensor {name} has shape {tuple(state[name].shape)}, not {shape}.")
    return state[name]


def _class_count(state: Mapping[str, Tensor]) -> int:
    """By a vote, so that a mis-shaped tensor is the one that gets named."""
    sources = (("out.weight", 2), ("out.bias", 1), ("embedding.weight", 2))
    return statistics.mode(shape_of(state, _DECODER + name, rank)[0] for name, rank in sources)


def _alphabet(characters: str | None, class_count: int) -> Alphabet:
    if characters is None and class_count != len(ALPHABET) + 2:
        raise ModelError(f"the checkpoint has {class_count} classes and no alphabet. Give the file of its characters.")
    characters = ALPHABET if characters is None else characters
    if len(characters) not in (class_count - 2, class_count - 1):
        raise ModelError(
            f"the alphabet has {len(characters)} characters, but {class_count} classes need {class_count - 2}."
        )
    # In the ReCTS list alone, entry i is class i, so the first entry is hidden by the stop class.
    return Alphabet(characters[1:] if len(characters) == class_count - 2 == _PUBLISHED_LIST else characters)


def _settings(state: Mapping[str, Tensor], preset: str) -> SwinTextSpotterSettings:
    is_v2 = any(key.startswith(("proposal_generator.", f"{_WORDS}seq_encoder.")) for key in state)
    base, (v1_score, v2_score, others) = PRESETS["v2" if is_v2 else "v1"], _BENCHMARKS[preset]
    stages = [int(found[1]) + 1 for key in state if (found := re.match(r"head\.head_series\.(\d+)\.", key))]
    queries = shape_of(state, "pos_embeddings.weight", 2)[0]
    rows, columns = (2 * _square_side(state, f"{_WORDS}seq_decoder.{axis}_onehot.weight") for axis in "yx")
    return replace(
        base,
        stages=max(stages, default=base.stages),
        queries=queries,
        entries=min(base.entries, queries),
        decoder_size_hw=(rows, columns),
        word_size_hw=_word_size(state, rows, columns, is_v2),
        min_score=v2_score if is_v2 else v1_score,
        **others,
    )


def _square_side(state: Mapping[str, Tensor], name: str) -> int:
    side = shape_of(state, name, 2)[0]
    return len(_checked(state, name, side, side))


def _word_size(state: Mapping[str, Tensor], decoder_rows: int, decoder_columns: int, is_v2: bool) -> tuple[int, int]:
    """The position table has a row for each 4×4 cells. Without it, go by the published configurations."""
    name = f"{_WORDS}pos_encoder.pe"
    if name not in state:
        return (28, 28) if decoder_rows == decoder_columns else (16, 40 if decoder_columns == 80 and not is_v2 else 48)
    cells = 16 * shape_of(state, name, 3)[0]
    rows = math.isqrt(cells) if decoder_rows == decoder_columns else 16
    if not cells or rows % 4 or cells % (4 * rows):
        raise ModelError(f"the tensor {name} has shape {tuple(state[name].shape)}, which fits no size of word.")
    return rows, cells // rows
