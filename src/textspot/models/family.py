"""What a family tells the shared code for training, importing, exporting and reading with PyTorch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from torch import Tensor, nn

from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Pixels
from textspot.core.families import FAMILIES, Settings
from textspot.data.scene import Outlines


@dataclass(frozen=True)
class Part:
    """One graph that reading runs. Its module takes tensors, and gives a tensor or a tuple of them."""

    module: nn.Module
    example: Callable[[int, int], tuple[Tensor, ...]]  # inputs for a picture of this height and width, with two words
    dynamic_shapes: tuple[dict[int, Any] | None, ...]  # for each input, as `torch.export` takes them


@dataclass(frozen=True)
class Batch:
    pictures: Tensor  # (B, 3, H, W), from `core.paper_input.network_input`
    sizes_hw: tuple[tuple[int, int], ...]  # before padding
    outlines: tuple[Outlines, ...]  # in these pictures' pixels; any may have no words


@dataclass(frozen=True)
class Imported:
    settings: Settings
    alphabet: Alphabet
    tensors: dict[str, Tensor]  # by our names
    their_names: Mapping[str, str]  # by our names, for every tensor that the network needs, present or not


class Networks(ABC):
    @abstractmethod
    def build(self, settings: Settings, alphabet: Alphabet) -> nn.Module:
        """With random weights, and no download. Buffers that a formula gives stay out of its state dict."""

    @abstractmethod
    def parts(self, network: Any) -> dict[str, Part]:
        """By the names in the family's `PARTS`. They share the network's weights."""

    @abstractmethod
    def begin(self, network: Any, outlines: Iterable[Outlines], backbone: str | None) -> None:
        """Ready a new network for a run on these words.

        `backbone` is None to keep it random, "imagenet" for its usual weights, or a file or a model hub name.
        """

    @abstractmethod
    def backbone_maps(self, network: Any, pixels: Pixels) -> Sequence[Tensor]:
        """(1, C, H, W) for each stage, of a picture whose sides are multiples of 32."""

    def characters_of(self, settings: Settings, text: str) -> str:
        """The characters that an alphabet needs for this label."""
        return text

    @abstractmethod
    def character_rows(self, settings: Settings, alphabet: Alphabet) -> dict[str, Sequence[str]]:
        """For each tensor with a row for each class, what each row stands for: a character, or a longer name.

        When the alphabet changes, rows that stand for the same thing are kept.
        """

    @abstractmethod
    def components(self, network: Any) -> dict[str, list[nn.Module | nn.Parameter]]:
        """The pieces that `model info` counts. Together they hold every parameter."""

    def freezable(self, network: Any) -> dict[str, list[nn.Module | nn.Parameter]]:
        return self.components(network)


class PaperNetworks(Networks):
    """A family that is one network, trained on whole pictures, and whose authors publish checkpoints."""

    size_multiple = 1  # batches are padded to this

    @abstractmethod
    def losses(self, network: Any, batch: Batch) -> dict[str, Tensor]:
        """Weighted terms, to be summed. Called under autocast."""

    @abstractmethod
    def why_unreadable(self, settings: Settings, alphabet: Alphabet, text: str) -> str | None:
        """Why the network cannot learn to read this label, such as "longer than 25 characters"; None if it can.

        The trainer counts these and says so; `losses` lets such a word teach detection only.
        """

    def rate_factor(self, parameter_name: str) -> float:
        """On the recipe's learning rate."""
        return 1.0

    @abstractmethod
    def recognises(self, state: Mapping[str, Tensor]) -> bool:
        """Whether this is a state dict of the authors' code, even one that lacks some tensors."""

    @abstractmethod
    def from_authors(self, state: Mapping[str, Tensor], preset: str, characters: str | None) -> Imported:
        """Sizes come from keys and shapes; `preset` is a benchmark's name, such as "total-text", and gives the rest.

        `characters` is the user's alphabet, if they gave one. Raises ModelError.
        """


def networks_of(family: str) -> Any:
    """The family's `Networks`."""
    return resolve_name(FAMILIES[family].torch_side)()
