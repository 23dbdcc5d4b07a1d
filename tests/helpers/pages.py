"""The manual's pages, and the code in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = {str(path.relative_to(ROOT)): path for path in [*ROOT.glob("*.md"), *sorted((ROOT / "docs").rglob("*.md"))]}


def blocks(page):
    """(language, text). Blank lines before the text keep its line numbers, for tracebacks."""
    text = PAGES[page].read_text(encoding="utf-8")
    found = re.finditer(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return [(block[1], "\n" * text.count("\n", 0, block.start(2)) + block[2]) for block in found]


def commands(block):
    """The arguments of each line that runs `tfpicpac`."""
    return [shlex.split(line, comments=True)[1:] for line in block.splitlines() if line.startswith("tfpicpac ")]


def run_python(page, variables, *sections):
    """Runs the Python under these headings, or all of it, in `variables`, and returns those."""
    lines = PAGES[page].read_text(encoding="utf-8").splitlines()
    for language, block in blocks(page):
        before = lines[: len(block) - len(block.lstrip("\n"))]
        heading = [line[3:] for line in before if line.startswith("## ")][-1:]
        if language == "python" and (not sections or set(heading) & set(sections)):
            exec(compile(block, PAGES[page], "exec"), variables)
    return variables
