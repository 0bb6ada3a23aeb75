"""Enrolled palms in one file: verify a claim, identify among a million, find duplicates."""

from palmcore.gallery.errors import (
    DamagedError,
    DifferentPalmError,
    DuplicatePalmError,
    EnrolmentError,
    NameTakenError,
    NoWorkersError,
    OtherPalmError,
    ReadOnlyError,
    StorageError,
    UnknownIdentityError,
    WrongKeyError,
)
from palmcore.gallery.gallery import Gallery
from palmcore.gallery.records import Record, TemplateRecord
from palmcore.gallery.results import BulkLoad, Candidate, Duplicate, Identification, Merge, Refusal
from palmcore.gallery.shapes import as_json
from palmcore.gallery.upkeep import restore

__all__ = [
    "BulkLoad",
    "Candidate",
    "DamagedError",
    "DifferentPalmError",
    "Duplicate",
    "DuplicatePalmError",
    "EnrolmentError",
    "Gallery",
    "Identification",
    "Merge",
    "NameTakenError",
    "NoWorkersError",
    "OtherPalmError",
    "ReadOnlyError",
    "Record",
    "Refusal",
    "StorageError",
    "TemplateRecord",
    "UnknownIdentityError",
    "WrongKeyError",
    "as_json",
    "restore",
]
