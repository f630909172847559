"""Against the outputs of the authors' code, on seeded weights."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import golden
import numpy as np
import pytest
import torch

from textspot.core import ribbon
from textspot.core.paper_input import network_input, resized
from textspot.models.layers.boxes import xyxy_to_cxcywh
from textspot.models.layers.checkpoint import load_strictly
from textspot.models.testr import loss
from textspot.models.testr.family import TESTRFamily
from textspot.models.testr.targets import Targets
from textspot.reading.testr.spot import TESTRSpotting

MAPS, TOKENS, SLOTS, QUERIES = np.s_[:, ::31, ::2, ::2], np.s_[:, ::13, ::5], np.s_[:, ::11, ::3, ::5], np.s_[:, ::11]
FAMILY = TESTRFamily()


@pytest.fixture(scope="module")
def stored():
    return golden.arrays("testr", "golden.npz")


@pytest.fixture(scope="module")
def model():
    """Imports the checkpoint of a variant: "polygon", "bezier" or "swin"."""
    polygon = golden.authors_state("testr", "tensors.tsv")

    @cache
    def imported(variant):
        state, points = dict(polygon), "testr.ctrl_point_embed.weight"
        if variant == "bezier":
            state[points] = golden.seeded_tensor(
                golden.tensor_rows("testr", "tensors.tsv")[points] | {"shape": "8,256"}
            )
        if variant == "swin":
            state = {key: tensor for key, tensor in state.items() if ".backbone." not in key}
            state |= golden.authors_state("testr", "tensors_swin.tsv")
        found = FAMILY.from_authors(state, "total-text", None)
        network = FAMILY.build(found.settings, found.alphabet).eval()
        load_strictly(network, found.tensors, found.their_names)
        return network, found.their_names

    return imported


@pytest.fixture(scope="module", params=["one", "pad", "big", "bezier", "swin"])
def case(request, model, stored):
    name, pixels = request.param, golden.picture("testr")
    pictures = {"pad": [pixels, pixels[:111, :115]], "big": [resized(pixels, 320, 438)], "swin": [pixels[:151, :211]]}
    pictures = pictures.get(name, [pixels])
    network, _ = model(name if name in ("bezier", "swin") else "polygon")
    sizes = [picture.shape[:2] for picture in pictures]
    predictions, arrays = run_watched(network, torch.from_numpy(network_input(pictures)), sizes)
    wanted = {key.removeprefix(f"{name}."): array for key, array in stored.items() if key.startswith(f"{name}.")}
    arrays |= training_arrays(network, predictions, stored, sizes) if "loss_total" in wanted else {}
    return SimpleNamespace(name=name, arrays=arrays, wanted=wanted)


@torch.no_grad()
def run_watched(network, pictures, sizes):
    """The predictions, and every module boundary under its stored name and slice."""
    seen, trunk = {}, network.backbone.pretrained
    hooks = [module.register_forward_hook(lambda m, _, out: seen.update({m: out})) for module in network.modules()]
    hooks.append(network.proposer.describe.register_forward_pre_hook(lambda _, given: seen.update(sines=given[0])))
    predictions = network(pictures, sizes if len(sizes) > 1 else None)
    for hook in hooks:
        hook.remove()
    memory, proposals, maps = seen[network.encoder], seen[network.proposer], seen[network.backbone]
    source, positions = network.encoder.flatten(maps, sizes)
    padding, queries = source.levels.padding.T, network.settings.queries
    shapes = torch.tensor(memory.levels.shapes_hw)

    tokens = {f"enc{index}": seen[layer] for index, layer in enumerate(network.encoder.layers)}
    tokens |= {"src": source.tokens, "pos": positions, "memory": memory.tokens}
    if len(memory.tokens) < 1024:  # or these ran in pieces
        tokens |= {"enc0_attn": seen[network.encoder.layers[0].attention], "enc_output": seen[network.proposer.prepare]}
    arrays = {name: (values.transpose(0, 1) * ~padding[..., None])[TOKENS] for name, values in tokens.items()}

    if network.settings.backbone == "swin-t":
        arrays |= {f"stage{index}": level[MAPS] for index, level in enumerate(maps, start=3)}
        arrays |= {f"block{index}": seen[block].flatten(1, 2)[TOKENS] for index, block in enumerate(trunk.stages[0])}
        arrays["patch_embed"] = seen[trunk.embed_norm].permute(0, 3, 1, 2)[MAPS]
    else:
        arrays |= {f"res{index}": seen[stage[-1]][MAPS] for index, stage in enumerate(trunk.stages, start=2)}
        arrays["stem"] = torch.max_pool2d(seen[trunk.stem].relu(), 3, 2, 1)[MAPS]

    for branch, decoder in (("loc", network.location), ("char", network.characters)):
        first = decoder.layers[0]
        steps = {"0_intra": first.within_norm, "0_inter": first.between_norm, "0_cross": first.cross_norm}
        for step, module in (steps | dict(enumerate(decoder.layers))).items():
            arrays[f"{branch}{step}"] = seen[module].expand(-1, queries, -1, -1)[SLOTS]
    for layer in range(5):
        arrays[f"aux{layer}_point_logits"] = predictions.point_logits[layer][QUERIES]
        arrays[f"aux{layer}_points"] = predictions.points[layer][QUERIES]
    return predictions, arrays | {
        "image": pictures[:, :, ::7, ::7],
        "level_shapes": shapes,
        "valid_ratios": memory.levels.real_xy / shapes.flip(1),
        "mask": padding,
        "enc_logits": predictions.token_logits,
        "enc_boxes": predictions.token_boxes,
        "topk": predictions.token_logits.topk(queries).indices,
        "ref_boxes": proposals.chosen_boxes,
        "box_sine": seen["sines"][QUERIES],
        "query_pos": proposals.chosen_codes[QUERIES],
        "char_pos": network.characters.positions,
        "point_logits": predictions.point_logits[-1],
        "points": predictions.points[-1],
        "scores": predictions.point_logits[-1].mean(dim=2).sigmoid(),
        "char_logits": predictions.character_logits[-1][:, ::11, ::2],
        "char_ids": predictions.character_logits[-1].argmax(dim=3),
    }


def targets_for(network, stored, sizes):
    """The first picture has three words, and any second one only the first of them."""
    points, boxes = (torch.tensor(stored[f"gt.{name}"]).float() for name in (f"{network.settings.outline}s", "boxes"))
    classes, scales = torch.tensor(stored["gt.texts"]).long(), torch.tensor(sizes).flip(1)
    return [
        Targets(points[:count] / scale, xyxy_to_cxcywh(boxes[:count] / scale.repeat(2)), classes[:count])
        for count, scale in zip((3, 1), scales, strict=False)
    ]


def training_arrays(network, predictions, stored, sizes):
    targets = targets_for(network, stored, sizes)

    def matched(match, logits, places):
        found = [match(*picture) for picture in zip(logits, places, targets, strict=True)]
        return torch.cat([pairs.predictions[pairs.words.argsort()] for pairs in found])

    layers = zip(predictions.point_logits, predictions.points, strict=True)
    terms = torch.stack(list(loss.losses(predictions, targets, network.settings).values()))
    return {
        "match_enc": matched(loss.match_tokens, predictions.token_logits, predictions.token_boxes),
        "match_dec": torch.stack([matched(loss.match_queries, *layer) for layer in layers]),
        "loss_enc": terms[:3],
        "loss_dec": terms[3:].view(6, 3),
        "loss_total": terms.sum(),
    }


def test_every_stored_array_agrees(case):
    for name, wanted in case.wanted.items():
        if name.startswith(("final_", "grad_")) or name == "char_sure":  # the first two have tests of their own
            continue
        found = case.arrays[name].numpy()
        if name == "char_ids":
            found = np.where(case.wanted["char_sure"], found, wanted)
        limits = {"rtol": 1e-4} if name.startswith("loss") else {"rtol": 0, "atol": 1e-3}
        assert found.shape == wanted.shape, name
        np.testing.assert_allclose(found.astype(float), wanted.astype(float), **limits, err_msg=name)


def test_gradient_norms_agree(model, stored):
    (network, their_names), pixels = model("polygon"), golden.picture("testr")
    predictions = network(torch.from_numpy(network_input([pixels])))
    total = sum(loss.losses(predictions, targets_for(network, stored, [pixels.shape[:2]]), network.settings).values())
    by_their_name = {their_names[name]: parameter for name, parameter in network.named_parameters()}
    gradients = torch.autograd.grad(total, [by_their_name[name] for name in stored["one.grad_names"]])
    np.testing.assert_allclose([gradient.norm() for gradient in gradients], stored["one.grad_norms"], rtol=1e-2)


@pytest.mark.parametrize(
    ("name", "variant", "sides"),
    [("one", "polygon", (160, 224)), ("big", "polygon", (320, 438)), ("bezier", "bezier", (160, 224))],
)
def test_reading_gives_the_stored_words(model, stored, name, variant, sides):
    network, _ = model(variant)
    settings = replace(network.settings, short_side=sides[0], longest_side=sides[1])

    @torch.no_grad()
    def run(picture):
        return [output.numpy() for output in FAMILY.parts(network)["network"].module(torch.from_numpy(picture))]

    words = TESTRSpotting({"network": run}, settings, network.alphabet)(golden.picture("testr"))
    words = [word for word in words if word.score >= settings.min_score]
    np.testing.assert_allclose([word.score for word in words], stored[f"{name}.final_scores"], atol=1e-3)

    top, bottom = np.split(stored[f"{name}.final_points"].reshape(len(words), -1, 2), 2, axis=1)
    edges, t = np.stack([top, bottom[:, ::-1]], axis=1), ribbon.STATIONS
    if variant == "bezier":
        edges = np.stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3], axis=1) @ edges
    np.testing.assert_allclose([word.ribbon for word in words], [ribbon.from_edges(*e) for e in edges], atol=0.01)

    kept = stored[f"{name}.scores"][0] >= settings.min_score
    ids, sure = stored[f"{name}.char_ids"][0][kept], stored[f"{name}.char_sure"][0][kept].all(axis=1)
    texts = ["".join("\ufffd" if i == 95 else chr(i + 32) for i in slots if i != 96).strip() for slots in ids[sure]]
    assert texts
    assert [word.text for word, is_sure in zip(words, sure, strict=True) if is_sure] == texts


@pytest.mark.parametrize(("variant", "total", "frozen"), [("polygon", 49_480_233, 222_400), ("swin", 50_024_291, 0)])
def test_parameter_counts_agree(model, variant, total, frozen):
    parameters = list(model(variant)[0].parameters())
    assert sum(parameter.numel() for parameter in parameters) == total
    assert sum(parameter.numel() for parameter in parameters if not parameter.requires_grad) == frozen
