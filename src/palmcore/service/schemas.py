"""The shapes of requests and answers, for OpenAPI."""

import json
from typing import Any, Literal

from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from palmcore.capture import Assessment
from palmcore.gallery import as_json


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        """Escape all but ASCII, since a name's data may hold text that UTF-8 cannot."""
        return json.dumps(content, allow_nan=False).encode()


class Health(BaseModel):
    status: Literal["ok"]


class Rights(BaseModel):
    manages: bool = Field(description="False for a check-in token.")


class Listed(BaseModel):
    id: str
    templates: int


class Listing(BaseModel):
    identities: list[Listed]


class Enrolled(BaseModel):
    id: str
    enrolled: int = Field(description="The number of templates that were new.")


class Erased(BaseModel):
    id: str
    removed: int = Field(description="The number of templates erased.")


class Candidate(BaseModel):
    id: str
    score: float


class _Evidence(BaseModel):
    score: float | None = Field(None, description="Higher is more alike.")
    threshold: float | None = Field(None, description="The score that a match needs.")
    extrapolated: bool | None = None


class Identified(_Evidence):
    """A check-in token is told only `id`."""

    id: str | None = Field(description="The name, or null for a stranger.")
    candidates: list[Candidate] | None = Field(None, description="A stranger has them too.")
    searched: int | None = None
    exhaustive: bool | None = None


class Verified(_Evidence):
    """A check-in token is told only `id` and `match`."""

    id: str
    match: bool


class Assessed(BaseModel):
    usable: bool
    quality: float
    reason: str
    advice: str
    side: str | None
    corners: list[tuple[float, float]] | None
    landmarks: list[tuple[float, float]] | None


class Refused(BaseModel):
    reason: str = Field(description="A stable code.")
    message: str
    advice: str | None = Field(None, description="For the person at the camera.")
    retry_after: int | None = Field(None, description="Seconds to wait.")
    other: str | None = Field(None, description="The name under which a duplicate stands.")
    score: float | None = None


class Hello(BaseModel):
    """The first message of a live capture."""

    model_config = ConfigDict(extra="forbid", strict=True)

    token: str = ""
    action: Literal["identify", "verify", "enroll"] = "identify"
    id: str | None = None
    data: dict[str, Any] | None = None
    replace: bool = False


def assessed(assessment: Assessment) -> dict[str, Any]:
    points = {"corners": assessment.corners, "landmarks": assessment.landmarks}
    return as_json(assessment) | {
        name: None if rows is None else rows.round(1).tolist() for name, rows in points.items()
    }


def form_of(several: bool) -> dict[str, Any]:
    """Describe the multipart body that `read_upload` takes."""
    file = {"type": "string", "format": "binary"}
    fields: dict[str, Any] = {"image": {"type": "array", "items": file} if several else file}
    if several:
        fields["data"] = {"type": "string", "description": "A JSON object to keep with the name."}
    schema = {"type": "object", "properties": fields, "required": ["image"]}
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    }
