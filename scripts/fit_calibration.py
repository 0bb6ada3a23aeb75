"""Fit the default calibration on the first halves of Tongji and IITD, and write it to the source.

Usage: python scripts/fit_calibration.py DATA_FOLDER
"""

import sys
from pathlib import Path

from databases import encode, fitted_parts

from palmcore.matching.encoders import CURRENT
from palmcore.matching.fitting import fit_calibration
from palmcore.ops.matching import similarities


def main(data: Path) -> None:
    groups = []
    for dataset in fitted_parts(data)[:2]:
        fitted = encode(dataset)
        codes, labels = [template.code for template in fitted.templates], fitted.labels
        # The proof was fitted on these palms, so the promise does not count on it.
        groups.append(similarities(codes, codes, proven=False)[labels[:, None] < labels])
    calibration = fit_calibration(groups)
    target = Path(__file__).parents[1] / "src" / "palmcore" / "matching" / "calibrations"
    target /= CURRENT.calibration_file.name
    target.write_bytes(calibration.to_bytes())
    print(f"wrote {calibration} to {target}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
