"""Enrolled palms in one file: verify a claim, identify among a million, find duplicates."""

from palmcore.gallery.errors import (
    DifferentPalmError,
    DuplicatePalmError,
    EnrolmentError,
    NoWorkersError,
    OtherPalmError,
    StorageError,
    UnknownIdentityError,
)
from palmcore.gallery.gallery import Gallery
from palmcore.gallery.results import BulkLoad, Candidate, Duplicate, Identification, Refusal
from palmcore.gallery.shapes import as_json

__all__ = [
    "BulkLoad",
    "Candidate",
    "DifferentPalmError",
    "Duplicate",
    "DuplicatePalmError",
    "EnrolmentError",
    "Gallery",
    "Identification",
    "NoWorkersError",
    "OtherPalmError",
    "Refusal",
    "StorageError",
    "UnknownIdentityError",
    "as_json",
]
