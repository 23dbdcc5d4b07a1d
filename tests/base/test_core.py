"""The one native core under the Python module and the ops."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from engine import noise

import tfpicpac as tp


@pytest.mark.parametrize("setting", ["", "portable"])
def test_avx2_is_used_where_the_processor_has_it_unless_the_environment_says_otherwise(setting):
    has_avx2 = {"avx2", "bmi2"} <= set(Path("/proc/cpuinfo").read_text().split())
    program = [sys.executable, "-c", "from tfpicpac import _core; print(_core.use_avx2())"]
    answer = subprocess.check_output(program, env=os.environ | {"TFPICPAC_SIMD": setting}, text=True)
    assert answer.strip() == str(has_avx2 and setting != "portable")


def test_python_and_the_ops_share_an_open_database(tmp_path):
    path = tmp_path / "a.db"
    with tp.Writer(path) as writer:
        writer.append(noise(8, 8))
    database = tp.Database(path)
    batches = iter(tp.dataset(database, outputs="images", repeat=True))
    next(batches)
    assert [file.path for file in psutil.Process().open_files()].count(str(path)) == 1
