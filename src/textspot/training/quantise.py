"""Marks a graph's convolutions and linear layers to run in 8-bit integers, by ONNX's quantise and dequantise pairs.

The stored weights stay as they are, for further training. The nodes that round them run once, when the graph loads.
ONNX Runtime's own quantiser would store the rounded ones in their place, under other names.
"""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxscript import ir

from textspot.core.arrays import Floats
from textspot.models.stored import HALF
from textspot.reading.runner import onnx_runner

_GREATEST_WEIGHT = 63  # with an eighth bit, AVX2's sums of two products would overflow
_HEADROOM = 1.1  # over the largest values that the examples give


def quantised(graph: bytes, examples: Sequence[Floats]) -> bytes:
    """`examples` are typical batches, which show the range of each layer's input."""
    model = onnx.load_from_string(graph)
    edit = _Edit(model.graph)
    rounded = dict.fromkeys(name for node in list(model.graph.node) for name in edit.round_weights(node))
    for name, (low, high) in zip(rounded, _ranges(graph, list(rounded), examples), strict=True):
        edit.round_activation(name, _HEADROOM * min(low, 0), _HEADROOM * max(high, 1e-6))
    ordered = ir.from_proto(model)
    ordered.graph.sort()
    return ir.to_proto(ordered).SerializeToString()


def _ranges(graph: bytes, names: list[str], examples: Sequence[Floats]) -> list[tuple[float, float]]:
    probe = onnx.load_from_string(graph)
    del probe.graph.output[:]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    run = onnx_runner(probe.SerializeToString(), 1)
    extremes = np.array([[(values.min(), values.max()) for values in run(batch)] for batch in examples])
    return list(zip(extremes[..., 0].min(axis=0).tolist(), extremes[..., 1].max(axis=0).tolist(), strict=True))


class _Edit:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph, self._numbers = graph, count()
        self._stored = {t.name.removesuffix(HALF): numpy_helper.to_array(t).astype(float) for t in graph.initializer}
        self._maker = {name: node for node in graph.node for name in node.output}
        self._user = {node.input[0]: node for node in graph.node if node.input and node.op_type != "Shape"}

    def round_weights(self, node: onnx.NodeProto) -> list[str]:
        """Gives the activations that must be rounded too, for this node to run in integers."""
        if node.op_type == "Conv" and self._stored[node.input[1]].shape[1] > 1:  # of one channel, it is slower so
            return self._round_convolution(node, self._user[node.output[0]])
        transpose = self._maker.get(node.input[1]) if node.op_type == "MatMul" else None
        if transpose and transpose.op_type == "Transpose" and transpose.input[0] in self._stored:
            node.input[1] = self._rounded(node.input[1], *_weight_grid(self._stored[transpose.input[0]]), axis=1)
            return [node.input[0]]
        return []

    def _round_convolution(self, node: onnx.NodeProto, norm: onnx.NodeProto) -> list[str]:
        """With the batch normalisation after it folded in."""
        weight, activation = node.input[1], self._user[norm.output[0]]
        gain, shift, mean, variance = (self._stored[name] for name in norm.input[1:])
        gain = gain / np.sqrt(variance + helper.get_node_attr_value(norm, "epsilon"))
        gains = gain[:, None, None, None]
        folded = self._add("Mul", [weight, self._constant(gains)])
        node.input[1] = self._rounded(folded, *_weight_grid(self._stored[weight] * gains), axis=0)
        node.input.append(self._constant(shift - mean * gain))
        self._graph.node.remove(norm)
        self._redirect(
            [node.output[0], norm.output[0]], activation.output[0], self._graph.node
        )  # what asks their shape
        activation.input[0] = node.output[0]
        return [node.input[0], activation.output[0]]

    def round_activation(self, name: str, low: float, high: float) -> None:
        users, step = [node for node in self._graph.node if name in node.input], (high - low) / 255
        rounded = self._rounded(name, np.array(step), np.array(round(-low / step), np.uint8))
        self._redirect([name], rounded, users)

    @staticmethod
    def _redirect(old: list[str], new: str, nodes: Iterable[onnx.NodeProto]) -> None:
        for node in nodes:
            node.input[:] = [new if given in old else given for given in node.input]

    def _rounded(self, name: str, steps: Floats, zeros: Floats, **attributes: int) -> str:
        grid = [self._constant(steps), self._constant(zeros)]
        integers = self._add("QuantizeLinear", [name, *grid], **attributes)
        return self._add("DequantizeLinear", [integers, *grid], **attributes)

    def _constant(self, values: Floats) -> str:
        typed = values.astype(np.float32) if values.dtype == float else values
        return self._add("Constant", [], value=numpy_helper.from_array(typed))

    def _add(self, operator: str, inputs: list[str], **attributes: Any) -> str:
        name = f"rounding_{next(self._numbers)}"
        self._graph.node.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name


def _weight_grid(weight: Floats) -> tuple[Floats, Floats]:
    """A step and a zero for each output channel."""
    steps = np.abs(weight).reshape(len(weight), -1).max(axis=1) / _GREATEST_WEIGHT
    return np.maximum(steps, 1e-7), np.zeros(len(weight), np.int8)
