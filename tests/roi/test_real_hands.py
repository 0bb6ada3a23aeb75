"""Run with -s to print the figures of docs/cropping.md. A refusal counts as a rejection."""

import io

import numpy as np
import pytest
from PIL import Image

import palmcore as pc
from palmcore.images import read_image
from palmcore.ops.runtime import map_in_threads
from palmcore.roi import roi_from_crop
from tests.real import THRESHOLD, all_scores
from tests.scenes import as_colour, cut_out

BACKDROPS = [
    (20, 20, 20),
    (128, 128, 128),
    (40, 70, 160),
    (60, 130, 70),
    (235, 235, 230),
    (205, 190, 160),
]


@pytest.fixture(scope="module")
def photos(data_dir):
    folders = (data_dir / "hands" / name for name in ("11k", "iitd", "tongji"))
    paths = sorted(path for folder in folders for path in folder.rglob("*.*"))
    return {path: read_image(path, least_side=600).pixels for path in paths}


def test_photos_of_one_palm_match_and_no_others(photos):
    palms = np.array([path.parent.name for path in photos if "11k" in path.parts])
    scores, cropped = all_scores([pixels for path, pixels in photos.items() if "11k" in path.parts])
    genuine, accepted = np.triu(palms[:, None] == palms, 1), scores >= THRESHOLD
    by_palm = [
        accepted[pairs].mean() for p in set(palms) if (pairs := genuine & (palms == p)).any()
    ]
    print(f"\n{cropped} cropped; {accepted[genuine].sum()} of {genuine.sum()} pairs accepted")
    print(f"mean over palms: {np.mean(by_palm):.1%}")
    assert cropped >= 0.97 * len(palms)
    assert accepted[genuine].mean() >= 0.95
    assert np.mean(by_palm) >= 0.9
    assert not accepted[palms[:, None] != palms].any()


def test_a_rig_with_pegs(data_dir):
    paths = sorted((data_dir / "hands/coep").rglob("*.*"))
    palms = np.array([path.parent.name for path in paths])
    scores, cropped = all_scores(paths)
    genuine, accepted = np.triu(palms[:, None] == palms, 1), scores >= THRESHOLD
    print(f"\n{cropped} cropped; {accepted[genuine].sum()} of {genuine.sum()} pairs accepted")
    assert accepted[genuine].mean() >= 0.95
    assert not accepted[palms[:, None] != palms].any()


def test_contactless_rigs_match_their_official_crops(data_dir):
    paths = sorted((data_dir / "hands/tongji").iterdir())
    scores, cropped = all_scores(paths + sorted((data_dir / "hands/iitd").iterdir()))
    palms = np.array([0] + [1] * 10 + list(range(2, 11)))
    assert cropped == 20
    assert np.array_equal(scores >= THRESHOLD, palms[:, None] == palms)
    for path in paths:
        assert pc.verify(path, roi_from_crop(data_dir / f"tongji-roi/session1/{path.stem}.png"))


def test_every_scan_is_cropped_and_no_crop_passes_for_a_hand(data_dir):
    scans = sorted((data_dir / "polyu1").glob("*.bmp"))
    crops = [pc.extract_roi(path, geometry="scanner").image for path in scans]
    crops += sorted((data_dir / "iitd-roi").rglob("*.bmp"))
    crops += sorted((data_dir / "tongji-roi").rglob("*.png"))[::10]
    assert all(isinstance(roi, pc.Roi) for roi in map_in_threads(roi_from_crop, crops))
    assert all("cropped" in str(error) for error in map_in_threads(pc.extract_roi, crops[::8]))


def turned(pixels, rng):
    fill = tuple(np.atleast_1d(np.median(pixels[:, 0], axis=0)).astype(int).tolist())
    return Image.fromarray(pixels).rotate(
        rng.uniform(0, 360), Image.Resampling.BILINEAR, True, fillcolor=fill
    )


def resized(pixels, rng):
    factor = rng.choice([0.5, 0.7, 1.4, 2])
    return Image.fromarray(pixels).resize([round(side * factor) for side in pixels.shape[1::-1]])


def compressed(pixels, rng):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=60)
    return buffer.getvalue()


def on_another_background(pixels, rng):
    """Half of the new backgrounds have 4% texture."""
    colour, hand = as_colour(pixels), cut_out(pixels)
    weave = Image.fromarray(rng.normal(1, rng.choice([0, 0.04]), (50, 66)).astype(np.float32))
    backdrop = np.asarray(weave.resize(pixels.shape[1::-1]))[..., None] * rng.choice(
        BACKDROPS
    ).astype(np.float32)
    return np.where(hand[..., None], colour, backdrop).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def originals(photos):
    return pc.encode_batch(list(photos.values()))


@pytest.mark.parametrize("change", [turned, resized, compressed, on_another_background])
def test_a_changed_photo_matches_itself(photos, originals, change):
    rng = np.random.default_rng(0)
    changed = pc.encode_batch(change(pixels, rng) for pixels in photos.values())
    matches = sum(
        isinstance(b, pc.Template) and bool(pc.verify(a, b))
        for a, b in zip(originals, changed, strict=True)
    )
    print(f"\n{change.__name__}: {matches} of {len(photos)}")
    assert matches >= 0.98 * len(photos)
