import pytest
from PIL import Image

from palmcore.datasets import synthetic_hand
from tests.hardening.processes import run_python

USES = {
    "functions": """
        import palmcore as pc
        stored = pc.encode(first).to_bytes()
        assert pc.verify(pc.Template.from_bytes(stored), second)
        assert pc.compare_all(pc.encode_batch([first, second]), [stored]).min() > 6
    """,
    "gallery": """
        import palmcore as pc
        with pc.Gallery(gallery) as palms:
            palms.enroll("ana", first)
            assert palms.verify("ana", second) and palms.identify(second)
    """,
    "commands": """
        from palmcore.cli import main
        for command in (
            ["compare", first, second],
            ["enroll", gallery, "ana", first],
            ["verify", gallery, "ana", second],
            ["identify", gallery, second],
        ):
            try:
                main([*command, "--json"])
            except SystemExit as stop:
                assert not stop.code
    """,
}


@pytest.mark.parametrize("use", USES)
def test_a_decision_loads_no_heavy_library(use, tmp_path):
    photos = [tmp_path / "first.jpg", tmp_path / "second.png"]
    for capture, path in enumerate(photos):
        Image.fromarray(synthetic_hand(0, capture)).save(path)
    code = f"""
        import sys
        first, second, gallery = sys.argv[1:]
        {USES[use]}
        print(*sys.modules)
    """
    loaded = run_python(code, *photos, tmp_path / "staff.palms").splitlines()[-1].split()
    assert "palmcore.matching" in loaded
    assert not {"scipy", "sklearn", "matplotlib", "rich"} & set(loaded)
