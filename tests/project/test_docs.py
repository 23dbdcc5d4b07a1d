"""The manual's links lead somewhere, its commands parse, and its reference is current. See also tests/manual."""

import importlib
import re
import runpy

import pytest
from pages import PAGES, ROOT, blocks, commands

from tfpicpac import cli, transforms

TEXTS = {path: path.read_text(encoding="utf-8") for path in PAGES.values()}


def links(page):
    """(file, heading) of each link within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", TEXTS[page]))
    return [((page.parent / file).resolve() if file else page, heading) for file, heading in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", TEXTS[page], re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_links_lead_to_files_and_headings():
    found = [(page, *link) for page in TEXTS for link in links(page)]
    broken = [link for link in found if not link[1].exists() or (link[2] and link[2] not in anchors(link[1]))]
    assert found and broken == []


def test_the_readme_leads_to_every_page():
    hubs = [ROOT / "README.md", ROOT / "docs/reference/tfpicpac.md"]
    assert TEXTS.keys() - {file for hub in hubs for file, _ in links(hub)} == {hubs[0]}


def test_commands_parse():
    found = [
        words for page in PAGES for language, block in blocks(page) if language == "sh" for words in commands(block)
    ]
    assert found
    for words in found:
        cli._parser().parse_args(words)


def test_the_gallery_has_every_transform():
    pictured = (ROOT / "docs/pictures/make.py").read_text()
    unseen = {name for name in transforms.__all__ if not re.search(rf"\b{name}\(", pictured)}
    assert unseen == {"Transform", "WhiteLevel"}  # which changes no 8-bit image


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(ROOT / "docs/reference/make.py"))


def test_every_public_name_has_a_docstring(reference):
    assert reference["undocumented"]() == []


@pytest.mark.parametrize("loader", ["edflow", "mmseg", "neuralgym", "picpac", "retinanet"])
def test_help_describes_every_name_of_an_older_loader(reference, loader):
    module = importlib.import_module(f"tfpicpac.loaders.{loader}")
    things = [thing for name in module.__all__ if callable(thing := getattr(module, name))]
    things += [member for thing in things if isinstance(thing, type) for member in reference["members"](thing).values()]
    assert [thing for thing in things if not reference["docstring"](thing)] == []


def test_the_reference_is_current(reference):
    stored = {page.name: text for page, text in TEXTS.items() if text.startswith(reference["MARK"])}
    assert stored == reference["pages"](), "run: python docs/reference/make.py"
