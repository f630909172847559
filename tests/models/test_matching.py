import torch

from textspot.models.layers import matching


def pairs(costs):
    return torch.stack(matching.assign(torch.as_tensor(costs)), dim=1).tolist()


def test_the_cheapest_total_wins_over_the_cheapest_pair():
    assert pairs([[1.0, 2], [9, 9], [2, 8]]) == [[0, 1], [2, 0]]


def test_words_may_be_absent_or_outnumber_the_predictions():
    assert pairs(torch.zeros(3, 0)) == []
    assert pairs([[3.0, 1, 2]]) == [[0, 1]]


def test_a_cost_that_is_not_a_number_is_the_last_choice():
    assert pairs([[torch.nan], [5.0]]) == [[1, 0]]
