"""The whole of SwinTextSpotter. Its three children are the three graphs that reading runs."""

from torch import nn

from textspot.core.alphabet import Alphabet
from textspot.core.swintextspotter import SwinTextSpotterSettings
from textspot.models.swintextspotter.detector import Detector
from textspot.models.swintextspotter.recogniser import Decoder, Recogniser


class SwinTextSpotter(nn.Module):
    def __init__(self, settings: SwinTextSpotterSettings, alphabet: Alphabet) -> None:
        super().__init__()
        self.settings, self.alphabet = settings, alphabet
        self.detector = Detector(settings)
        self.recogniser = Recogniser(settings)
        self.decoder = Decoder(settings, alphabet.class_count + settings.spare_classes)
        # As the authors do, whatever the layer: position codes and deformable offsets start at random too.
        for head in (self.detector.dilated, self.detector.stages, self.detector.confer, self.recogniser, self.decoder):
            for parameter in () if head is None else head.parameters():
                if parameter.ndim > 1:
                    nn.init.xavier_uniform_(parameter)
