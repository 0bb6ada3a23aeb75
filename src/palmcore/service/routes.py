"""The HTTP routes."""

import json
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.security import HTTPBearer
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.requests import HTTPConnection

from palmcore.capture import assess
from palmcore.errors import InputError
from palmcore.gallery import as_json
from palmcore.service import schemas
from palmcore.service.access import Caller
from palmcore.service.desk import Answer, Desk
from palmcore.service.schemas import Json
from palmcore.service.uploads import MOST_PICTURES, Upload, checked_picture, read_upload


class _AnyText(PathConvertor):
    regex = r"[\s\S]*"  # With Starlette's ".*", "ana" and a line break would be taken for "ana".


register_url_convertor("palmcore_name", _AnyText())
_NAME = "{id:palmcore_name}"


class _Bearer(HTTPBearer):
    """Finds the caller too, because each level of FastAPI's dependencies takes 0.1 ms."""

    async def __call__(self, request: HTTPConnection) -> Any:
        bearer = await super().__call__(request)
        token, address = bearer.credentials if bearer else "", request.state.caller.address
        request.state.caller = request.app.state.desk.access.caller(token, address)
        return request.state.caller


Anyone = Annotated[Caller, Depends(_Bearer(scheme_name="HTTPBearer", auto_error=False))]
Cropped = Annotated[bool, Query(description="The picture is a palm crop. Main token only.")]
Mirror = Annotated[bool, Query(description="Also try its mirror image. Main token only.")]

router = APIRouter(
    responses={"4XX": {"model": schemas.Refused, "description": "Refused: see `reason`."}},
    generate_unique_id_function=lambda route: route.name,
)


async def _answer(
    request: Request, caller: Caller, work: Callable[[Desk, Upload], Answer], most: int = 1
) -> Json:
    """Read and check the pictures, and do the work in one of the desk's threads."""
    desk: Desk = request.app.state.desk

    def checked_work(upload: Upload) -> Answer:
        for picture in upload.pictures:
            checked_picture(picture)
        return work(desk, upload)

    with desk.uploads.taken_by(caller.token):
        upload = await read_upload(request, desk.settings.max_upload, most)
        return Json(await desk.run(checked_work, upload))


def _options(caller: Caller, **options: Any) -> dict[str, Any]:
    if chosen := {name: value for name, value in options.items() if value}:
        caller.must_manage(f"set {' or '.join(chosen)}")
    return chosen


@router.get("/health", response_model=schemas.Health)
async def health() -> Json:
    """Answers while the service runs. It needs no token."""
    return Json({"status": "ok"})


@router.post("/identify", response_model=schemas.Identified, openapi_extra=schemas.form_of(False))
async def identify(
    request: Request,
    caller: Anyone,
    top: Annotated[int | None, Query(ge=1, le=100, description="Candidates to list.")] = None,
    cropped: Cropped = False,
    mirror: Mirror = False,
) -> Json:
    """Say whose palm a picture shows, or that it is nobody's."""
    options = _options(caller, top=top, cropped=cropped, mirror=mirror)
    return await _answer(
        request, caller, lambda desk, sent: desk.identify(caller, *sent.pictures, **options)
    )


@router.post(
    f"/verify/{_NAME}", response_model=schemas.Verified, openapi_extra=schemas.form_of(False)
)
async def verify(
    request: Request, caller: Anyone, id: str, cropped: Cropped = False, mirror: Mirror = False
) -> Json:
    """Decide whether a picture shows the palm enrolled under a name."""
    options = _options(caller, cropped=cropped, mirror=mirror)
    return await _answer(
        request, caller, lambda desk, sent: desk.verify(caller, id, *sent.pictures, **options)
    )


@router.post(
    "/assess", name="assess", response_model=schemas.Assessed, openapi_extra=schemas.form_of(False)
)
async def assess_picture(request: Request, caller: Anyone) -> Json:
    """Say whether a picture is usable, and what to change. Nothing is compared."""

    def work(desk: Desk, sent: Upload) -> Answer:
        return schemas.assessed(assess(sent.pictures[0], finder=desk.settings.finder))

    return await _answer(request, caller, work)


@router.post(
    f"/identities/{_NAME}", response_model=schemas.Enrolled, openapi_extra=schemas.form_of(True)
)
async def enroll(
    request: Request,
    caller: Anyone,
    id: str,
    replace: Annotated[bool, Query(description="Drop the name's templates first.")] = False,
    allow_duplicate: Annotated[bool, Query(description="Accept another name's palm.")] = False,
    cropped: Cropped = False,
) -> Json:
    """Enrol up to ten pictures of one palm under a name, all or none."""
    caller.must_manage("enrol")
    options = _options(caller, replace=replace, allow_duplicate=allow_duplicate, cropped=cropped)

    def work(desk: Desk, sent: Upload) -> Answer:
        try:
            data = json.loads(sent.data or "null")
        except (ValueError, RecursionError):
            raise InputError('data must be a JSON object, such as {"ward": 7}') from None
        return desk.enroll(caller, id, *sent.pictures, data=data, **options)

    return await _answer(request, caller, work, MOST_PICTURES)


@router.delete(f"/identities/{_NAME}", response_model=schemas.Erased)
async def erase(request: Request, caller: Anyone, id: str) -> Json:
    """Erase an identity and its templates from the gallery's file."""
    caller.must_manage("erase")
    desk: Desk = request.app.state.desk
    return Json(await desk.run(desk.erase, caller, id))


@router.get("/identities", response_model=schemas.Listing)
async def identities(request: Request, caller: Anyone) -> Json:
    """List the identities, with the number of templates of each."""
    caller.must_manage("list")
    desk: Desk = request.app.state.desk

    def listing() -> Json:  # A million names take too long for the event loop.
        counts = desk.gallery.identities().items()
        return Json({"identities": [{"id": id, "templates": n} for id, n in counts]})

    return await desk.run(listing)


@router.get(f"/identities/{_NAME}")
async def record(request: Request, caller: Anyone, id: str) -> Json:
    """Show an identity's data, and the time, side and quality of each template."""
    caller.must_manage("read records")
    desk: Desk = request.app.state.desk
    return Json(as_json(await desk.run(desk.gallery.record, id)))


@router.get("/token", response_model=schemas.Rights)
async def token(caller: Anyone) -> Json:
    """Check a token, and say which kind it is."""
    return Json({"manages": caller.manages})
