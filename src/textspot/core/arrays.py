"""Names for the array types that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# OpenCV's annotations promise no particular element type, so these name the intent and leave the type open.
Pixels = NDArray[Any]  # uint8: (H, W, 3) in RGB order, or (H, W)
Floats = NDArray[Any]
Indices = NDArray[Any]
Shapes = NDArray[Any]  # of Shapely geometries
Random = np.random.Generator
