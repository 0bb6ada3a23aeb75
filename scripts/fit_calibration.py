"""Fit the default calibration on the first halves of Tongji and IITD, and write it to the source.

Usage: python scripts/fit_calibration.py DATA_FOLDER
"""

import sys
from pathlib import Path

from databases import encode, halves, iitd

from palmcore.datasets import load_dataset
from palmcore.matching.calibration import DEFAULT_FILE
from palmcore.matching.fitting import fit_calibration, impostor_similarities


def main(data: Path) -> None:
    groups = []
    for dataset in (load_dataset(data / "tongji-roi"), iitd(data)):
        fitted = encode(halves(dataset)[0])
        codes = [template.code for template in fitted.templates]
        groups.append(impostor_similarities(codes, list(fitted.labels)))
    calibration = fit_calibration(groups)
    target = Path(__file__).parents[1] / "src" / "palmcore" / "matching" / DEFAULT_FILE.name
    target.write_bytes(calibration.to_bytes())
    print(f"wrote {calibration} to {target}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
