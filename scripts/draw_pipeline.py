"""Draw docs/pipeline.png, the README's picture, from synthetic hands."""

from pathlib import Path

from PIL import Image, ImageDraw

import palmcore as pc
from palmcore.datasets import synthetic_hand
from palmcore.matching.explanation import explain

SIDE = 384


def main() -> None:
    hands = [synthetic_hand(0), synthetic_hand(0, 1, rotation=35, background=235)]
    rois = [pc.extract_roi(hand) for hand in hands]
    explanation = explain(*rois, f"Two captures of a synthetic hand: score {pc.compare(*rois):.1f}")
    page = Image.new("RGB", (explanation.width + SIDE // 2 + 18, explanation.height), "white")
    page.paste(explanation, (page.width - explanation.width, 0))
    for index, (hand, roi) in enumerate(zip(hands, rois, strict=True)):
        photo = Image.fromarray(hand).convert("RGB")
        ImageDraw.Draw(photo).polygon(roi.corners.ravel().tolist(), outline=(255, 200, 0), width=4)
        photo.thumbnail((SIDE // 2 - 3, SIDE // 2 - 3))
        page.paste(photo, (12, page.height - 12 - SIDE + index * (SIDE // 2 + 3)))
    page.save(Path(__file__).parents[1] / "docs" / "pipeline.png", optimize=True)


if __name__ == "__main__":
    main()
