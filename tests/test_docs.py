import inspect
import re
from pathlib import Path

import pytest

from palmcore.cli import COMMANDS, main
from tests.public import is_ours, own_members, parameters, public_names

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "reference.md").read_text("utf-8")


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def words_in_code(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", text))))


def entries():
    """Map a name to the words of the sections that it heads and the rows that it begins."""
    sections = re.findall(r"^(#+ .*)((?:\n(?!#).*)*)", REFERENCE, re.MULTILINE)
    rows = re.findall(r"^(\|[^|]*)(.*)", REFERENCE, re.MULTILINE)
    words = {}
    for title, body in sections + rows:
        for name in re.findall(r"`(?:pc\.)?(\w+)(?:\([^`]*)?`", title):
            words.setdefault(name, set()).update(words_in_code(title + body))
    return words


def test_the_reference_has_every_public_name_member_and_parameter():
    documented, public = entries(), list(public_names())
    classes = {value for _, value in public if inspect.isclass(value)}
    missing = {name for name, _ in public} - words_in_code(REFERENCE)
    for name, value in public:
        words = set(documented.get(name, ()))
        if inspect.isfunction(value):
            needed = parameters(value)
        elif inspect.isclass(value) and is_ours(value):
            bases = [*filter(is_ours, value.__mro__)]
            needed = set().union(*map(own_members, bases))
            words.update(*(documented.get(base.__name__, ()) for base in bases if base in classes))
        else:
            continue
        missing |= {f"{name}: {each}" for each in needed - words}
    assert not missing, f"docs/reference.md lacks {sorted(missing)}"


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_every_command_and_option(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = re.findall(r"--[a-z-]+", capsys.readouterr().out.partition("Options:")[2])
    manual = "".join(page.read_text("utf-8") for page in PAGES if page.parent.name == "docs")
    assert "--help" in options
    assert f"| `{command}" in REFERENCE
    assert set(options) - set(re.findall(r"--[a-z-]+", manual)) == set()
