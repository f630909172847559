import math

import pytest
import torch

from textspot.models.layers.focal import focal_cost, focal_loss


def test_the_loss_of_a_three_in_four_chance():
    losses = focal_loss(torch.tensor(math.log(3)), torch.tensor([True, False]))
    assert losses.tolist() == pytest.approx([0.25 / 16 * math.log(4 / 3), 0.75 * 9 / 16 * math.log(4)])


def test_the_cost_of_a_match_is_the_change_in_the_loss():
    logits = torch.linspace(-6, 6, 13)
    change = focal_loss(logits, torch.tensor(True)) - focal_loss(logits, torch.tensor(False))
    torch.testing.assert_close(focal_cost(logits), change, atol=1e-4, rtol=0)


def test_a_confident_mistake_keeps_its_gradient():
    logits = torch.tensor([-200.0, 200.0], requires_grad=True)
    focal_loss(logits, torch.tensor([True, False])).sum().backward()
    assert logits.grad.tolist() == pytest.approx([-0.25, 0.75])
