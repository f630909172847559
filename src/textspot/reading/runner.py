"""Networks as functions from an array to arrays."""

from collections.abc import Callable, Sequence

import onnxruntime

from textspot.core.arrays import Floats

Runner = Callable[[Floats], Sequence[Floats]]


def onnx_runner(network: bytes, threads: int) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # a plan is kept for each input size, and sizes rarely repeat
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle threads leave the cores to others
    session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    return lambda array: session.run(None, {name: array})
