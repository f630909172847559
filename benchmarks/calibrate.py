"""Fits the weights that turn a word's evidence into its score, and shows how often each score is right.

Give it datasets that the model was not trained on. The weights are `score_weights` in the model's JSON file.
"""

import argparse
from itertools import pairwise
from pathlib import Path
from unittest import mock

import numpy as np

from textspot import Spotter
from textspot.data.dataset import read_dataset
from textspot.reading.compact import score as scores
from textspot.reading.compact.score import chance
from textspot.scoring.plain import score_image


def judged_words(folder: Path, spotter: Spotter) -> list[tuple[np.ndarray, float, bool]]:
    """Each counted word's evidence and score, and whether it is right."""
    dataset, rows, seen = read_dataset(folder), [], []

    def numbered(evidence: np.ndarray, weights: tuple[float, ...]) -> float:
        """Stands in for the score, to tell afterwards which evidence was whose."""
        seen.append((evidence, chance(evidence, weights)))
        return len(seen) - 1

    for image in dataset.images:
        with mock.patch.object(scores, "chance", numbered):
            words = spotter(dataset.path_of(image)).words
        for word in words:
            tally = score_image(image.words, [word]).end_to_end
            if tally.predicted:
                rows.append((*seen[int(word.score)], tally.right > 0))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    spotter = Spotter(options.model, min_score=0)
    sets = [judged_words(folder, spotter) for folder in options.datasets]
    evidence, given, right = map(np.array, zip(*(row for rows in sets for row in rows), strict=True))
    print("| Score | Words | Right |\n|---|---|---|")
    for low, high in pairwise([0, 0.35, 0.5, 0.7, 0.85, 0.95, 1]):
        inside = (low < given) & (given <= high)
        print(f"| {low} to {high} | {inside.sum()} | {right[inside].sum() / max(inside.sum(), 1):.0%} |")

    shares = np.concatenate([np.full(len(rows), 1000 / len(rows)) for rows in sets])  # each dataset counts alike
    weights, ridge = np.zeros(evidence.shape[1]), 0.05
    for _ in range(20):  # Newton's method for logistic regression
        chances = 1 / (1 + np.exp(-evidence @ weights))
        curvature = (evidence.T * (shares * chances * (1 - chances))) @ evidence + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, evidence.T @ (shares * (right - chances)) - ridge * weights)
    print("\nBest weights:", weights.round(2).tolist())


if __name__ == "__main__":
    main()
