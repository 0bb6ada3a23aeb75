import re
from pathlib import Path

import pytest

import palmcore as pc
from palmcore.cli import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_covers_every_public_name_and_command():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert all(getattr(pc, name) for name in pc.__all__)
    assert [name for name in pc.__all__ if not re.search(rf"`(pc\.)?{name}\b", reference)] == []
    assert [name for name in COMMANDS if f"`{name}" not in reference] == []
