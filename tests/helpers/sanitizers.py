"""Builds the C++ fuzzers and the race detector, with clang, through the project's CMakeLists.txt."""

import fcntl
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def build(sanitizer: str, program: str) -> Path:
    """Returns the path of a program that tests/`sanitizer`/CMakeLists.txt describes."""
    if not shutil.which("clang++"):
        raise SystemExit("clang++ is missing. On Debian or Ubuntu: apt-get install clang libclang-rt-dev")
    folder = ROOT / "build" / sanitizer / "cmake"
    folder.mkdir(parents=True, exist_ok=True)
    # pip puts CMake and Ninja beside this Python.
    environment = os.environ | {"CXX": "clang++", "PATH": f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"}
    configure = ["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", f"-DTFPICPAC_TESTS={sanitizer}"]
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # several harnesses may start at once, and they share their objects
        subprocess.run([*configure, "--log-level=WARNING"], env=environment, check=True)
        subprocess.run(["cmake", "--build", folder, "--target", f"{sanitizer}_{program}"], env=environment, check=True)
    return folder / "tests" / sanitizer / f"{sanitizer}_{program}"
