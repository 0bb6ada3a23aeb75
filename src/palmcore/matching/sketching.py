"""Templates to the sketches that a large gallery shortlists by."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from palmcore.matching.encoders import newest
from palmcore.matching.template import Template


def sketches(templates: Sequence[Template]) -> NDArray[np.uint8]:
    """Return a row for each template. The sketches of all encoders can share one index."""
    encoder = newest({template.encoder for template in templates})
    return encoder.sketches(template.code for template in templates)
