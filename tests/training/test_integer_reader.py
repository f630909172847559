import numpy as np
import onnx
import torch

from textspot.core.alphabet import Alphabet
from textspot.core.compact import PRESETS
from textspot.models.compact.family import Compact
from textspot.reading.runner import onnx_runner
from textspot.training.export import to_onnx
from textspot.training.integer_reader import fastest_alike
from textspot.training.quantise import quantised


def test_integers_stay_near_the_floats_and_keep_the_stored_weights():
    torch.manual_seed(0)
    family, alphabet = Compact(), Alphabet("abc")
    network = family.build(PRESETS["tiny"], alphabet)
    for norm in (module for module in network.modules() if isinstance(module, torch.nn.BatchNorm2d)):
        for tensor in (norm.weight.data, norm.bias.data, norm.running_mean):
            tensor.normal_()
    graph = to_onnx(family.parts(network)["reader"], is_small=True)
    strips = np.random.default_rng(0).standard_normal((4, 1, 32, 96), np.float32)
    rounded = quantised(graph, [strips])
    (wanted,), (given,) = (onnx_runner(content, 1)(strips[:2, ..., :64]) for content in (graph, rounded))
    assert 0 < np.abs(given - wanted).mean() < 0.05 * np.abs(wanted).mean()
    before, after = ({t.name: t.raw_data for t in onnx.load_from_string(g).graph.initializer} for g in (graph, rounded))
    assert before == after
    assert fastest_alike(graph, alphabet) == graph  # it reads nothing, so nothing shows that integers are safe
