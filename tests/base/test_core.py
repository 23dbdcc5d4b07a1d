"""The one native core under the Python module and the ops."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from engine import noise

import tfpicpac as tp


def simd_target_under(setting):
    program = [sys.executable, "-c", "from tfpicpac import _core; print(_core.simd_target())"]
    return subprocess.run(program, env=os.environ | {"TFPICPAC_SIMD": setting}, text=True, capture_output=True)


@pytest.mark.parametrize("setting", ["", "avx2", "sse4", "portable"])
def test_the_best_instructions_are_used_unless_the_environment_sets_a_limit(setting):
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {"avx512": {"avx512_vbmi2"}, "avx2": {"avx2", "bmi2", "fma"}, "sse4": {"sse4_2"}, "portable": set()}
    allowed = list(needs)[list(needs).index(setting or "avx512") :]
    assert simd_target_under(setting).stdout.strip() == next(name for name in allowed if needs[name] <= flags)


def test_a_misspelt_limit_is_refused():
    assert "TFPICPAC_SIMD must be portable, sse4, avx2 or avx512, but is sse5" in simd_target_under("sse5").stderr


def test_python_and_the_ops_share_an_open_database(tmp_path):
    path = tmp_path / "a.db"
    with tp.Writer(path) as writer:
        writer.append(noise(8, 8))
    database = tp.Database(path)
    batches = iter(tp.dataset(database, outputs="images", repeat=True))
    next(batches)
    assert [file.path for file in psutil.Process().open_files()].count(str(path)) == 1
