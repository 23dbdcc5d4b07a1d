"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from engine import encode, smooth

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", ["commands", "durability", "guide", "importing", "looking", "scaling", "serving", "transforms"]
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate([*(f"photos/{pet}/{n}" for pet in ("cat", "dog") for n in range(5)), "photo"]):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(f"{name}.jpg").write_bytes(encode(smooth(70, 90, seed=number), "JPEG"))
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text(), re.DOTALL)
    assert examples
    exec(compile("\n".join(examples), f"{page}.md", "exec"), {})


def test_links_lead_to_files():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())]
    assert links and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
