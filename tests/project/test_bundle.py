"""What the wheel's builder refuses to bundle."""

import json
import runpy
from pathlib import Path

import pytest

BUNDLE = runpy.run_path(str(Path(__file__).resolve().parents[2] / "scripts" / "bundle.py"))


@pytest.mark.parametrize(
    ("library", "licence", "text", "complaint"),
    [
        ("libjbig.so.0", "GPL-2.0-or-later", "terms", "its licence is GPL-2.0-or-later"),
        ("libjbig.so.0", "MIT", None, "has no licence text"),
        ("libother.so.1", "MIT", "terms", "no package in"),
    ],
)
def test_a_library_needs_a_notice_and_a_permissive_licence(library, licence, text, complaint, tmp_path):
    for folder in ("conda-meta", "info/licenses"):
        (tmp_path / folder).mkdir(parents=True)
    if text:
        (tmp_path / "info/licenses/COPYING").write_text(text)
    package = {"name": "jbig", "version": "2.1", "license": licence, "files": ["lib/libjbig.so.0"]}
    (tmp_path / "conda-meta/jbig.json").write_text(json.dumps(package | {"extracted_package_dir": str(tmp_path)}))
    with pytest.raises(SystemExit, match=complaint):
        BUNDLE["conda_notice"](tmp_path, library).text()
