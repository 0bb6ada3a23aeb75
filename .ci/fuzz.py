"""Coverage-guided fuzzing of the parsers of stored bytes.

pip install atheris && python .ci/fuzz.py template|calibration -max_total_time=300
"""

import sys
import tempfile
import warnings
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
with atheris.instrument_imports(include=["palmcore"]):
    import palmcore.matching  # noqa: F401

from tests.hardening.parsers import PARSERS

warnings.simplefilter("error")
check, examples = PARSERS[sys.argv.pop(1)]
corpus = Path(tempfile.mkdtemp(prefix="palmcore-corpus-"))
for number, example in enumerate(examples()):
    (corpus / str(number)).write_bytes(example)
atheris.Setup([*sys.argv, str(corpus)], check)
atheris.Fuzz()
