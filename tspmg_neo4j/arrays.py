"""Names for the array types that cross module borders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]  # row r of a ragged array is [offsets[r], offsets[r + 1])
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Array = NDArray[Any]
