"""Networks to ONNX and back. One file serves reading and further training, so its tensors keep their names."""

import logging
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxscript import optimizer
from torch import nn
from torch.export import Dim

from textspot.core.compact import SIZE_MULTIPLE, STRIP_HEIGHT, STRIP_WIDTH_MULTIPLE, Part

_HALF = ".half"


def to_onnx(network: nn.Module, part: Part) -> bytes:
    network = network.to(memory_format=torch.contiguous_format).eval()
    if part == "detector":
        example = torch.zeros(1, 3, 3 * SIZE_MULTIPLE, 4 * SIZE_MULTIPLE)
        shape = {2: SIZE_MULTIPLE * Dim("rows"), 3: SIZE_MULTIPLE * Dim("columns")}
    else:
        example = torch.zeros(3, 1, STRIP_HEIGHT, 5 * STRIP_WIDTH_MULTIPLE)
        shape = {0: Dim("strips"), 3: STRIP_WIDTH_MULTIPLE * Dim("columns")}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        # Unoptimised, as that would fold away tensors that training needs; ONNX Runtime folds them when it loads.
        program = torch.onnx.export(network, (example,), dynamic_shapes=(shape,), optimize=False, verbose=False)
    assert program is not None
    model = program.model_proto
    _drop_zero_biases(model)
    _store_matrices_in_half(model.graph)
    for described in (model.graph, *model.graph.node, *model.graph.value_info, *model.graph.input, *model.graph.output):
        del described.metadata_props[:]  # stack traces, with the paths of the machine that trained
    return model.SerializeToString()


def _drop_zero_biases(model: onnx.ModelProto) -> None:
    """The exporter computes zeros for each convolution without a bias, which keeps ONNX Runtime from fusing it."""
    stored = {tensor.name for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Conv" and node.input[-1] not in stored:
            del node.input[2:]
    optimizer.remove_unused_nodes(model)


def _store_matrices_in_half(graph: onnx.GraphProto) -> None:
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), name + _HALF))
            graph.node.insert(0, helper.make_node("Cast", [name + _HALF], [name], to=onnx.TensorProto.FLOAT))


def load_onnx(network: nn.Module, stored: bytes) -> None:
    """Give a network the weights of a file that `to_onnx` wrote."""
    tensors = {
        t.name.removesuffix(_HALF): numpy_helper.to_array(t) for t in onnx.load_from_string(stored).graph.initializer
    }
    wanted = (name for name in network.state_dict() if not name.endswith("num_batches_tracked"))
    network.load_state_dict({name: torch.tensor(tensors[name]) for name in wanted})
