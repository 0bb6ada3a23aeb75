"""Fit the default calibration on the first halves of Tongji and IITD, and write it to the source.

Usage: python scripts/fit_calibration.py DATA_FOLDER
"""

import sys
from pathlib import Path

from databases import encode, halves, iitd

from palmcore.datasets import load_dataset
from palmcore.matching.encoders import CURRENT
from palmcore.matching.fitting import fit_calibration, impostor_similarities


def main(data: Path) -> None:
    groups = []
    for dataset in (load_dataset(data / "tongji-roi"), iitd(data)):
        fitted = encode(halves(dataset)[0])
        groups.append(impostor_similarities(fitted.templates, list(fitted.labels)))
    calibration = fit_calibration(groups)
    target = Path(__file__).parents[1] / "src" / "palmcore" / "matching" / "calibrations"
    target /= CURRENT.calibration_file.name
    target.write_bytes(calibration.to_bytes())
    print(f"wrote {calibration} to {target}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
