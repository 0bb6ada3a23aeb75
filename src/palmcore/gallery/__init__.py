"""Enrolled palms in one file: verify a claim, identify among a million, find duplicates."""

from palmcore.gallery.errors import (
    DifferentPalmError,
    DuplicatePalmError,
    EnrolmentError,
    StorageError,
    UnknownIdentityError,
)
from palmcore.gallery.gallery import Gallery
from palmcore.gallery.results import BulkLoad, Candidate, Duplicate, Identification, Refusal

__all__ = [
    "BulkLoad",
    "Candidate",
    "DifferentPalmError",
    "Duplicate",
    "DuplicatePalmError",
    "EnrolmentError",
    "Gallery",
    "Identification",
    "Refusal",
    "StorageError",
    "UnknownIdentityError",
]
