"""The papers' methods as scikit-learn estimators, and recipes that compose them."""

from palmcore.methods.distance import LED, WED, NearestNeighbor
from palmcore.methods.frequency import DCT, FFT
from palmcore.methods.gabor import Gabor
from palmcore.methods.pixels import Directional, Pixels
from palmcore.methods.recipes import recipe
from palmcore.methods.sparse import SRC
from palmcore.methods.subspaces import PCA, KernelPCA
from palmcore.methods.svm import SVM
from palmcore.methods.wavelet import DWT

__all__ = [
    "DCT",
    "DWT",
    "FFT",
    "LED",
    "PCA",
    "SRC",
    "SVM",
    "WED",
    "Directional",
    "Gabor",
    "KernelPCA",
    "NearestNeighbor",
    "Pixels",
    "recipe",
]
