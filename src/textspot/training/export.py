"""Networks to ONNX, checked against PyTorch."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxscript import optimizer
from torch import nn

from textspot.core.alphabet import Alphabet
from textspot.core.model_folder import TENSORS_FILE, Model, ModelInfo, graph_file, refuse_to_overwrite, write_model
from textspot.models.family import Part, networks_of
from textspot.models.stored import HALF, restore, tensors_file
from textspot.training.integer_reader import fastest_alike
from textspot.training.parity import check_same_words

_TRACED_SIZE_HW = (256, 352)


def export_model(model: Model, output: Path) -> Model:
    """Write a folder that the plain install reads. Raises TextspotError if it would read differently."""
    refuse_to_overwrite(output)
    return write_model(output, model.info, exported_files(restore(model), model.info))


def trained_files(network: nn.Module, info: ModelInfo) -> dict[str, bytes]:
    """The papers' networks take minutes to export, so that is a step of its own."""
    return exported_files(network, info) if info.family == "compact" else {TENSORS_FILE: tensors_file(network)}


def exported_files(network: nn.Module, info: ModelInfo) -> dict[str, bytes]:
    """The compact family ships in the package, so its graphs are small and serve further training too."""
    is_small, parts = info.family == "compact", networks_of(info.family).parts(network.eval())
    if is_small:
        for matrix in (tensor for tensor in network.state_dict().values() if tensor.ndim > 1):
            matrix.copy_(matrix.half())  # as it will be stored
    graphs = {name: to_onnx(part, is_small) for name, part in parts.items()}
    check_same_words(parts, graphs, info)
    if is_small:
        graphs["reader"] = fastest_alike(graphs["reader"], Alphabet(info.alphabet))
    files = {graph_file(name): graph for name, graph in graphs.items()}
    return files if is_small else files | {TENSORS_FILE: tensors_file(network)}


def to_onnx(part: Part, is_small: bool) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # Unoptimised, as that would fold away tensors that training needs; ONNX Runtime folds them when it loads.
        program = torch.onnx.export(
            part.module.eval(),
            part.example(*_TRACED_SIZE_HW),
            dynamic_shapes=part.dynamic_shapes,
            optimize=not is_small,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    if is_small:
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
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), name + HALF))
            graph.node.insert(0, helper.make_node("Cast", [name + HALF], [name], to=onnx.TensorProto.FLOAT))
