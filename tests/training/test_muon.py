import pytest
import timm.optim
import torch
from torch import nn

from textspot.training.muon import Muon, orthogonalised


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_singular_values_come_near_one(shape):
    torch.manual_seed(0)
    assert torch.linalg.svdvals(orthogonalised(50 * torch.randn(shape))).tolist() == pytest.approx([1] * 8, abs=0.05)


def test_matrices_move_as_with_timms_muon_and_the_rest_as_with_adamw():
    def moves(optimiser):
        torch.manual_seed(0)
        network = nn.Sequential(nn.Conv2d(4, 8, 3), nn.Conv2d(8, 8, 3, groups=8), nn.Flatten(), nn.Linear(32, 6))
        before = [parameter.detach().clone() for parameter in network.parameters()]
        stepper = optimiser([{"params": list(network.parameters()), "lr": 0.01, "weight_decay": 0.1}])
        for _ in range(3):
            for parameter in network.parameters():
                parameter.grad = torch.randn_like(parameter)
            stepper.step()
        return [parameter.detach() - start for parameter, start in zip(network.parameters(), before, strict=True)]

    ours = moves(lambda groups: Muon(groups, torch.float32))
    by_muon = moves(lambda groups: timm.optim.Muon(groups, nesterov=True))
    by_adamw = moves(lambda groups: torch.optim.AdamW(groups, betas=(0.9, 0.95)))
    for index, move in enumerate(ours):
        wanted = (by_muon if index in (0, 4) else by_adamw)[index]
        assert (move - wanted).norm() < 0.1 * wanted.norm()  # timm's is in bfloat16
