import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from training.gradients import save_gradients

from textspot.core.model_folder import read_model

pytestmark = pytest.mark.filterwarnings("ignore:::lightning")


def on_two_nodes(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--master-addr=127.0.0.1"]
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(Path(__file__).parents[1])}
    nodes = [
        subprocess.Popen([*launcher, f"--master-port={port}", f"--node-rank={rank}", *map(str, arguments)], env=env)
        for rank in (0, 1)
    ]
    assert [node.wait(300) for node in nodes] == [0, 0]


def test_two_processes_give_the_gradients_of_one_with_the_doubled_batch(tmp_path):
    on_two_nodes(Path(__file__).with_name("gradients.py"), tmp_path / "two")
    save_gradients(tmp_path / "one")
    files = sorted((tmp_path / "two").glob("*.pt"))
    assert len(files) == 16  # four networks, two cases, two processes
    for file in files:
        given, wanted = torch.load(file), torch.load(tmp_path / "one" / f"{file.name.split('.')[0]}.0.pt")
        given, wanted = (torch.cat([gradient.flatten() for gradient in each.values()]) for each in (given, wanted))
        assert (given - wanted).norm() < 1e-3 * wanted.norm(), file.name


def test_a_run_over_two_nodes_writes_a_model(folder, tmp_path):
    on_two_nodes("-m", "textspot", "train", "--recipe", folder / "tiny.toml", "--output", tmp_path)
    assert read_model(tmp_path).graphs.keys() == {"detector", "reader"}
