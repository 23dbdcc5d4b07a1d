"""Has CMake and Ninja build the package's three native libraries, which ops/package.cmake describes."""

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# An editable install's own temporary folder would be deleted, and the next build would start again.
BUILD = Path("build", f"cmake.{sysconfig.get_platform()}-{sys.implementation.cache_tag}")


def find_tool(name: str) -> str:
    """Prefers the one that pip installed for this Python, whose folder need not be on PATH."""
    found = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    if found is None:
        raise SystemExit(f"tfpicpac is built with {name}. Install it first: pip install {name}")
    return found


def find_installation(package: str) -> tuple[str, float]:
    """Returns where a package is and when it was installed, without the seconds that importing it may take."""
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise SystemExit(f"tfpicpac compiles against {package}'s headers. Install it first: pip install {package}")
    return spec.origin, os.path.getmtime(spec.origin)


def run(command: list[str]) -> None:
    """The tool has already said what went wrong, so a failure needs no traceback."""
    if status := subprocess.run(command).returncode:
        raise SystemExit(status)


def configure() -> None:
    """CMake remembers the compiler, the flags and the headers that it found, so it starts afresh when they change."""
    command = [find_tool("cmake"), "-S", os.getcwd(), "-B", str(BUILD), "-G", "Ninja", "--log-level=WARNING"]
    command += [f"-DCMAKE_MAKE_PROGRAM={find_tool('ninja')}"]
    variables = [os.environ.get(name) for name in ("CXX", "CXXFLAGS", "LDFLAGS", "CMAKE_PREFIX_PATH")]
    settings = str([command, sys.prefix, variables, find_installation("tensorflow"), find_installation("pybind11")])
    stamp = BUILD / "settings"
    if stamp.exists() and stamp.read_text() == settings:
        return
    stamp.unlink(missing_ok=True)
    (BUILD / "CMakeCache.txt").unlink(missing_ok=True)
    run([*command, f"-DPython_EXECUTABLE={sys.executable}"])  # not a setting, as one Python has several names
    stamp.write_text(settings)


class BuildWithCMake(build_ext):
    def get_ext_filename(self, name: str) -> str:
        """Only the Python module has Python's version in its name."""
        if name.rpartition(".")[2].startswith("lib"):
            return os.path.join(*name.split(".")) + ".so"
        return super().get_ext_filename(name)

    def build_extensions(self) -> None:
        configure()
        run([find_tool("cmake"), "--build", str(BUILD)])
        for extension in self.extensions:
            target = Path(self.get_ext_fullpath(extension.name))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(BUILD / target.name, target)


setup(
    ext_modules=[Extension(f"tfpicpac.{name}", []) for name in ("libtfpicpac_core", "libtfpicpac_ops", "_core")],
    cmdclass={"build_ext": BuildWithCMake},
)
