"""The full-size networks against the outputs of the authors' code, with seeded weights."""

import json
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, replace

import golden
import numpy as np
import pytest
import torch

from textspot.core.paper_input import network_input
from textspot.models.layers.checkpoint import load_strictly
from textspot.models.stored import torch_runner
from textspot.models.swintextspotter import anchor_loss, loss
from textspot.models.swintextspotter.family import SwinTextSpotterFamily
from textspot.models.swintextspotter.masks import rasterise
from textspot.models.swintextspotter.proposals import survivors
from textspot.models.swintextspotter.sampling import Pyramid
from textspot.models.swintextspotter.targets import Targets
from textspot.reading.swintextspotter.outlines import paste
from textspot.reading.swintextspotter.spot import SwinTextSpotterSpotting

FAMILY = SwinTextSpotterFamily()
SIZE_HW = (154, 218)
BOX_TOLERANCE = 5e-3
LOSS_NAMES = {"ce": "score", "bbox": "box", "giou": "giou", "feat": "code", "dice": "dice"}


@dataclass
class Case:
    version: str
    network: torch.nn.Module
    their_names: dict
    stored: dict
    pixels: np.ndarray

    def check(self, name, actual, tolerance=1e-3):
        index = json.loads(str(self.stored["index"]))[name]
        actual = np.asarray(actual.detach() if torch.is_tensor(actual) else actual)
        assert list(actual.shape) == index["shape"], name
        wanted = self.stored[name].reshape(-1)
        np.testing.assert_allclose(actual.reshape(-1)[:: index["step"]], wanted, rtol=0, atol=tolerance, err_msg=name)


@pytest.fixture(scope="module", params=["v2", "v1"])
def case(request):
    state = golden.authors_state("swintextspotter", f"{request.param}-tensors.tsv")
    imported = FAMILY.from_authors(state, "total-text", None)
    settings = replace(imported.settings, entries=12, short_side=SIZE_HW[0], drop_path=0.0, dropout=0.0)
    network = FAMILY.build(settings, imported.alphabet)
    load_strictly(network, imported.tensors, imported.their_names)
    stored = golden.arrays("swintextspotter", f"{request.param}-golden.npz")
    return Case(request.param, network.eval(), imported.their_names, stored, golden.picture("swintextspotter"))


@contextmanager
def recording(network):
    """The inputs and outputs of every call of every layer, by the layer's name."""
    inputs, outputs = defaultdict(list), defaultdict(list)

    def hook(name):
        def record(_, given, result):
            inputs[name].append(given)
            outputs[name].append(result)

        return record

    wanted = ((name, module) for name, module in network.named_modules() if name.count(".") <= 5)
    skipped = ("widen", "spread", "narrow", "mlp", "qkv")  # large, and not stored
    handles = [
        module.register_forward_hook(hook(name)) for name, module in wanted if not any(s in name for s in skipped)
    ]
    yield inputs, outputs
    for handle in handles:
        handle.remove()


def spotting(network):
    runners = {name: torch_runner(part.module) for name, part in FAMILY.parts(network).items()}
    return SwinTextSpotterSpotting(runners, network.settings, network.alphabet)


def planes(cells):
    return cells.permute(0, 3, 1, 2)


def test_parameter_counts_are_the_authors(case):
    counts = {
        name: sum(p.numel() for piece in pieces for p in ([piece] if torch.is_tensor(piece) else piece.parameters()))
        for name, pieces in FAMILY.components(case.network).items()
    }
    v2 = case.version == "v2"
    assert counts == {
        "backbone": 27_520_698,
        "pyramid": 2_729_984 + (0 if v2 else 7_087_104),
        "proposals": 593_935 if v2 else 1_200,
        "detector": 76_800 + (40_683_078 if v2 else 81_366_156),
        "alignment": 5_235_730 if v2 else 1_181_184,
        "conversion": 18_997_120,
        "tlsam": 2_375_430,
        "decoder": 1_412_900,
    }
    assert sum(buffer.numel() for buffer in case.network.detector.basis.buffers()) == 47_884


def test_detection_agrees_at_every_boundary(case):
    with recording(case.network.detector) as (inputs, outputs):
        entries = spotting(case.network).detect(case.pixels)
    check, v2 = case.check, case.version == "v2"
    check("image", inputs[""][0][0])
    for name, layer in {"patch_embed": "embed_norm", "swin_block0": "stages.0.0", "swin_block1": "stages.0.1"}.items():
        check(name, planes(outputs[f"backbone.{layer}"][0]))
    check("swin_merge0", planes(outputs["backbone.merges.0"][0]))
    for level in range(4):
        check(f"c{level + 2}", outputs["backbone"][0][level])
        check(f"p{level + 2}", outputs["pyramid"][0][level])
        if not v2:
            check(f"p{level + 2}_dilated", outputs["dilated"][0][level])
    probes = torch.from_numpy(case.stored["probe_boxes"])
    check("probe_roi", planes(Pyramid.of(outputs["pyramid"][0]).crop(probes, torch.zeros(5).long(), (7, 7))))

    proposals, anchors = outputs["proposals"][0]
    check("proposals", proposals[0], BOX_TOLERANCE)
    if v2:
        check("anchors", anchors.boxes_xyxy)
        check("rpn_logits", anchors.logits[0])
        check("rpn_deltas", anchors.deltas[0])
    check("query_init", inputs["stages.0"][0][2][0])
    check("s0_roi", planes(inputs["stages.0.dynamic"][0][1].unflatten(1, (7, 7))))
    check("s0_attn", outputs["stages.0.attend"][0][0])
    check("s0_dyn", outputs["stages.0.summarise"][0])
    for stage in range(case.network.settings.stages):
        guess = outputs[f"stages.{stage}"][0]
        check(f"s{stage}_query", guess.queries[0])
        check(f"s{stage}_logits", guess.logits[0])
        check(f"s{stage}_codes", guess.codes[0])
        check(f"s{stage}_boxes", guess.boxes_xyxy[0], BOX_TOLERANCE)

    chances = guess.logits[0].sigmoid()
    if v2:
        kept = survivors(guess.boxes_xyxy[0], chances[:, 0])
        check("nms_keep", kept.nonzero()[:, 0], 0)
        chances = chances * kept[:, None]
    check("top100_scores", chances.flatten().topk(100).values)
    assert np.array_equal(entries.boxes_xyxy, guess.boxes_xyxy[0].numpy()[case.stored["sel_query"]])
    assert np.array_equal(entries.scores, chances.numpy()[case.stored["sel_query"], case.stored["sel_class"]])
    check("sel_boxes", entries.boxes_xyxy, BOX_TOLERANCE)
    check("sel_masks", entries.masks)
    check("sel_masks_bin", entries.masks > 0.4, 0)
    check("rc_query", entries.queries)
    check("final_scores", entries.scores)
    check("final_boxes", entries.picture_boxes_xyxy, BOX_TOLERANCE)
    pasted = np.zeros((12, *SIZE_HW), bool)
    for canvas, mask, box in zip(pasted, entries.masks, entries.picture_boxes_xyxy, strict=True):
        pixels, (left, top), _ = paste(mask, box)
        canvas[int(top) :, int(left) :][: pixels.shape[0], : pixels.shape[1]] = pixels
    assert (pasted != case.stored["final_masks"]).sum() <= 20


def test_recognition_agrees_at_every_boundary(case):
    reading, decoder = spotting(case.network), case.network.decoder
    entries = reading.detect(case.pixels)
    with recording(case.network.recogniser) as (inputs, outputs):
        classes = reading.recognise(entries, range(12))
    check = case.check
    check("final_ids", classes, 0)

    def given(layer, calls=slice(None)):
        return torch.cat([call[0] for call in inputs[layer][calls]])

    def result(layer):
        return torch.cat(outputs[layer])

    check("rec_roi", given("alignment"))
    if case.version == "v2":
        branches = [result(f"alignment.dense.0.branches.{name}") for name in ("nearby", "overall")]
        check("ra_attn0", planes(torch.cat(branches, dim=3)))
        check("ra_block0", planes(result("alignment.dense.0")))
        check("ra_block1", planes(result("alignment.dense.1")))
        check("ra_offsets", result("alignment.halve.offsets"))
        check("ra_merge", planes(given("alignment.halved")))
        check("ra_block2", planes(result("alignment.halved.0")))
    check("a1", result("alignment"))
    check("a2", result("conversion.shrink.0"))
    check("a3", result("conversion.shrink.1"))
    check("rc_dyn", planes(result("conversion.dynamic").unflatten(1, (7, 7))))
    check("rc_fdet", planes(result("conversion.feed_forward").unflatten(1, (7, 7))))
    check("d3", given("conversion.gate", slice(0, None, 3)))
    check("d2", given("conversion.gate", slice(1, None, 3)))
    check("r2", given("conversion.grow_features.1"))
    check("r1", given("conversion.finish"))
    check("rc_out", result("conversion"))
    check("tlsam0", planes(result("tlsam.0")))
    check("tlsam", planes(result("tlsam")))
    check("dec_in", given("memory"))

    memory, keys = (torch.cat(pieces) for pieces in zip(*outputs["memory"], strict=True))
    check("dec_feat", planes(memory[..., :256].unflatten(1, (16, 16))))
    with torch.inference_mode():
        check("dec_attn0", decoder.attention(keys, torch.zeros(12, 256)))
        logits = decoder.taught(memory, keys, torch.from_numpy(classes[:, :25]))
    steps = np.minimum((classes != 0).sum(axis=1) + 1, classes.shape[1])
    check("dec_steps", steps, 0)
    check("dec_logits", logits.numpy() * (np.arange(25) < steps[:, None])[..., None])
    if case.version == "v2":
        check("final_char_probs", logits.softmax(dim=2).amax(dim=2).numpy() * (classes != 0))


def test_target_masks_are_nearly_the_authors(case):
    polygons, boxes = case.stored["gt_polygons"].reshape(3, 4, 2), case.stored["gt_boxes"]
    masks = np.stack([rasterise(polygon, box) for polygon, box in zip(polygons, boxes, strict=True)])
    assert (masks != case.stored["gt_masks"]).sum() <= 7


def test_losses_and_gradients_agree(case, monkeypatch):
    network, stored = case.network, case.stored
    boxes, masks, labels = (torch.from_numpy(stored[name]) for name in ("gt_boxes", "gt_masks", "gt_ids"))
    codes = network.detector.basis.encode(masks.float(), 0.03)
    case.check("gt_codes", codes)
    assert network.alphabet.encode("spotter") == labels[2, :7].tolist()
    targets = Targets(SIZE_HW, boxes, masks.float(), codes, labels.long())
    monkeypatch.setattr(anchor_loss, "sample", lambda among, count: among.nonzero()[:count, 0])
    statistics = {name: buffer.clone() for name, buffer in network.state_dict().items() if "running" in name}
    with recording(network.detector) as (_, outputs):
        terms = loss.losses(network.train(), torch.from_numpy(network_input([case.pixels], 32)), [targets])
    sum(terms.values()).backward()
    network.eval().load_state_dict(statistics, strict=False)

    last = network.settings.stages - 1
    for stage in range(last + 1):
        pairs = loss.match(outputs[f"stages.{stage}"][0], 0, targets, torch.tensor(SIZE_HW[::-1] * 2))
        assert pairs.predictions[pairs.words.argsort()].tolist() == stored["train_match"][stage].tolist()
    if case.version == "v2":
        on_word, on_background, _ = anchor_loss.label_anchors(outputs["proposals"][0][1].boxes_xyxy, targets)
        case.check("train_anchor_labels", 2 * on_word + on_background - 1, 0)

    names = {"loss_rec": "text", "loss_rpn_cls": "anchor_score", "loss_rpn_loc": "anchor_box"}
    for theirs, ours in LOSS_NAMES.items():
        names |= {f"loss_{theirs}_{stage}": f"{ours}_{stage}" for stage in range(last)}
        names[f"loss_{theirs}"] = f"{ours}_{last}"
    wanted = {
        names[name]: value for name, value in zip(stored["train_loss_names"], stored["train_losses"], strict=True)
    }
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(wanted, rel=1e-3)
    gradients = {case.their_names[name]: parameter.grad for name, parameter in network.named_parameters()}
    norms = [gradients[name].double().norm().item() for name in stored["train_grad_names"]]
    assert norms == pytest.approx(stored["train_grad_norms"].tolist(), rel=1e-3)
