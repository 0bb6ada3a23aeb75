import base64
import io
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import palmcore as pc
from palmcore.datasets import synthetic_crop, synthetic_hand
from palmcore.gallery import as_json
from palmcore.service import Settings, create_app, schemas
from palmcore.service.limits import WINDOW_SECONDS, Failures
from palmcore.service.refusals import RefusedError
from tests.hardening.wrong_arguments import call, check_wrong_arguments
from tests.service.servers import KIOSK, MAIN, Client, in_thread
from tests.showings import jpeg

ANA, BEN, BEN_AGAIN = (jpeg(synthetic_hand(*each)) for each in [(0, 1), (1, 0), (1, 1)])
BLANK = jpeg(np.full((60, 80), 128, np.uint8))
MANAGING = [
    "POST /identities/x",
    "DELETE /identities/ana",
    "GET /identities",
    "GET /identities/ana",
]
CHECKING_IN = ["POST /identify", "POST /verify/ana", "POST /assess", "GET /token"]


def refusal(answer):
    return answer.status_code, schemas.Refused(**answer.json()).reason


def test_a_day_at_the_desk(main, gallery):
    enrolled = main.upload("/identities/ben", BEN, BEN_AGAIN, data={"data": '{"ward": "\\ud800"}'})
    assert enrolled.json() == {"id": "ben", "enrolled": 2}
    assert main.get("/identities/ben").json()["data"] == {"ward": "\ud800"}
    assert main.upload("/identify", ANA).json() == as_json(gallery.identify(ANA))
    verified = main.upload("/verify/ben", ANA).json()
    assert verified == as_json(gallery.verify("ben", ANA), id="ben") and not verified["match"]
    assert refusal(main.upload("/identities/twin", BEN)) == (409, "duplicate_palm")
    assert refusal(main.upload("/identities/ana", BEN, params={"allow_duplicate": 1})) == (
        409,
        "different_palm",
    )
    assert main.delete("/identities/ben").json() == {"id": "ben", "removed": 2}
    assert main.upload("/identify", BEN).json()["id"] is None
    assert main.get("/identities").json() == {"identities": [{"id": "ana", "templates": 1}]}
    assert refusal(main.delete("/identities/ben")) == (404, "unknown_identity")
    assert main.upload("/identities/c", jpeg(synthetic_crop(5)), params={"cropped": 1}).is_success


def test_openapi_describes_the_answers(main):
    with Client(main.port) as anyone:
        document = anyone.get("/openapi.json").json()
        assert anyone.get("/health").json() == {"status": "ok"}
    assert "liveness" in document["info"]["description"]
    for path in "/identify", "/verify/{id}", "/assess", "/identities/{id}":
        route = document["paths"][path]["post"]
        assert route["security"] and "multipart/form-data" in route["requestBody"]["content"]
        model = route["responses"]["200"]["content"]["application/json"]["schema"]["$ref"]
        answer = main.upload(path.format(id="ana"), ANA).json()
        parsed = getattr(schemas, model.rpartition("/")[2])(**answer)
        assert parsed.model_dump(mode="json") == answer


def test_each_token_may_do_only_its_own(main, kiosk, gallery):
    def ask(client, route):
        return client.request(*route.split(), files={"image": ("a.jpg", ANA)})

    for token in None, "wrong", MAIN[:-1], MAIN + "0":
        with Client(main.port, token) as client:
            answers = [ask(client, route) for route in MANAGING + CHECKING_IN]
        assert {refusal(answer) for answer in answers} == {(401, "unauthorized")}
        assert answers[0].headers["WWW-Authenticate"] == "Bearer"
    assert {refusal(ask(kiosk, route)) for route in MANAGING} == {(403, "forbidden")}
    assert {ask(kiosk, route).status_code for route in CHECKING_IN} == {200}
    for option in "top", "mirror", "cropped":
        assert refusal(kiosk.upload("/identify", ANA, params={option: 1})) == (403, "forbidden")
    assert list(gallery) == ["ana"]


def test_a_check_in_token_learns_no_scores_and_no_names(kiosk):
    assert kiosk.upload("/identify", ANA).json() == {"id": "ana"}
    assert kiosk.upload("/identify", BEN).json() == {"id": None}
    assert kiosk.upload("/verify/ana", ANA).json() == {"id": "ana", "match": True}
    for name in "ana", "nobody":
        assert kiosk.upload(f"/verify/{name}", BEN).json() == {"id": name, "match": False}
        assert refusal(kiosk.upload(f"/verify/{name}", BLANK)) == (422, "no_hand")


def test_only_uploaded_pixels_are_read(main, ana, tmp_path):
    (path := tmp_path / "ana.jpg").write_bytes(ANA)
    as_uri = b"data:image/png;base64," + base64.b64encode(ana.to_bytes())
    for content in ana.to_bytes(), as_uri, bytes(path), b"", ANA[:2000], b"YUV4MPEG2 W4 H4\n":
        assert refusal(main.upload("/identify", content)) == (400, "unreadable")
    for options in {"files": {"image": (None, str(path))}}, {"json": {"image": str(path)}}, {}:
        assert refusal(main.post("/identify", **options)) == (400, "bad_argument")


def test_bad_requests_get_a_reason(main):
    poor = main.upload("/identify", BLANK)
    assert refusal(poor) == (422, "no_hand") and "palm" in poor.json()["advice"]
    assert main.upload("/assess", BLANK).json()["reason"] == "no_hand"
    for answer in (
        main.upload("/identify", ANA, ANA),
        main.upload("/identify", ANA, params={"top": "many"}),
        main.upload("/identities/x", *[BLANK] * 11),
        main.upload("/identities/" + "x" * 300, BEN),
        main.upload("/identities/", BEN),
        *(
            main.upload("/identities/x", BEN, data={"data": text})
            for text in ("{", "7", "[" * 9999)
        ),
    ):
        assert refusal(answer) == (400, "bad_argument")
    assert refusal(main.get("/identify")) == (405, "method_not_allowed")
    assert refusal(main.get("/docs")) == (404, "not_found")


@given(at=st.integers(0, 160), junk=st.binary(max_size=6), boundary=st.sampled_from(["b", "", '"']))
def test_a_damaged_form_is_a_client_error(main, at, junk, boundary):
    form = (
        b'--b\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n%b\r\n--b--\r\n'
    )
    form %= BLANK[:80]
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    answer = main.post("/identify", content=form[:at] + junk + form[at + 1 :], headers=headers)
    assert refusal(answer)[0] == 400


def test_uploads_are_limited_and_stay_off_the_disk(gallery, monkeypatch):
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", None)
    huge = io.BytesIO()
    Image.new("1", (9000, 9000)).save(huge, "PNG")
    head = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n'
    chunked = {"Content-Type": "multipart/form-data; boundary=b"}
    with in_thread(gallery, max_upload=2) as (main, _):
        assert main.upload("/identify", ANA + bytes(1_500_000)).json()["id"] == "ana"
        for answer in (
            main.upload("/identify", ANA + bytes(2_000_000)),
            main.post("/identify", content=iter([head, *[bytes(10**5)] * 21]), headers=chunked),
            main.upload("/identify", huge.getvalue()),
        ):
            assert refusal(answer) == (413, "too_large")


def test_failed_attempts_are_limited_even_when_made_at_once(gallery):
    with in_thread(gallery, max_failures=4) as (main, kiosk), ThreadPoolExecutor(8) as pool:
        for picture in [ANA, BLANK] * 3:
            assert kiosk.upload("/identify", picture).status_code != 429
        answers = pool.map(lambda _: kiosk.upload("/identify", BEN).status_code, range(8))
        assert sorted(answers) == [200] * 4 + [429] * 4
        locked = kiosk.upload("/verify/ana", ANA)
        assert refusal(locked) == (429, "too_many_failures")
        assert 0 < int(locked.headers["Retry-After"]) <= WINDOW_SECONDS
        claims = [main.upload("/verify/ana", BEN).status_code for _ in range(5)]
        assert claims == [200] * 4 + [429]
        assert main.upload("/identify", ANA).json()["id"] == "ana"


def test_failures_are_forgotten_one_by_one():
    now = [0]
    failures = Failures(2, lambda: now[0])
    failures.charge("a")
    now[0] = 100
    failures.charge("a", "b")
    with pytest.raises(RefusedError) as refused:
        failures.charge("c", "a")
    assert refused.value.retry_after == WINDOW_SECONDS - 100
    now[0] = WINDOW_SECONDS
    failures.charge("a")
    with pytest.raises(RefusedError):
        failures.charge("a")
    now[0] = 3 * WINDOW_SECONDS
    failures.charge("d")()
    assert not failures._ends


@pytest.mark.parametrize(("token", "last"), [("short", 429), (MAIN, 200)])
def test_a_short_token_cannot_be_guessed_at_speed(gallery, token, last):
    with in_thread(gallery, token, workers=10) as (main, _), Client(main.port, "guess") as guesser:
        assert {guesser.get("/token").status_code for _ in range(10)} == {401}
        assert main.get("/token").status_code == last


def test_names_stay_text_and_the_log_holds_only_decisions(main, gallery, caplog):
    names = ["ana\n", "a/b/../c?d#e%41", '<b>"x"</b>\x1b[2J\x7f\u2028', "安娜"]
    for name in names:
        path = f"/identities/{quote(name, safe='')}"
        assert refusal(main.delete(path)) == (404, "unknown_identity")
        assert main.upload(path, BEN).json()["id"] == name
        assert main.upload("/identify", BEN_AGAIN).json()["id"] == name
        assert main.delete(path).is_success
    assert list(gallery) == ["ana"]
    lines = [each.getMessage() for each in caplog.records if each.name == "palmcore.service"]
    assert all(line.isascii() and line.isprintable() and len(line) < 300 for line in lines)
    assert [json.loads(line)["id"] for line in lines] == [name for name in names for _ in range(4)]
    assert MAIN not in "".join(lines)


def test_a_gallery_that_has_gone_is_not_described_to_callers(tmp_path):
    with pc.Gallery(path := tmp_path / "staff.palms") as gallery, in_thread(gallery) as (_, kiosk):
        path.write_bytes(b"something else" * 999)
        answer = kiosk.upload("/identify", ANA)
    assert answer.status_code == 503 and "staff" not in answer.text


def test_wrong_arguments(gallery):
    check_wrong_arguments(call(Settings, MAIN, [KIOSK]))
    check_wrong_arguments(call(create_app, gallery, Settings(MAIN)))
    with pytest.raises(pc.InputError):
        Settings(MAIN, [MAIN])
    assert MAIN not in repr(Settings(MAIN))
