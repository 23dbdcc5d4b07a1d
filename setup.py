"""Compiles ops/ into two libraries that share every object file but their front ends.

tfpicpac._core is a Python module (ops/python) that needs no TensorFlow. libtfpicpac_ops.so (ops/kernels) is what
tf.load_op_library opens.
"""

import functools
import importlib.metadata
import json
import os
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pybind11
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CORE, OPS = "tfpicpac._core", "tfpicpac.libtfpicpac_ops"
CXX = shlex.split(os.environ.get("CXX", "c++"))
# Without fused multiply-adds, the SIMD and portable paths round alike and a seed gives equal pixels on any machine.
FLAGS = ["-std=c++17", "-O3", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off", "-fno-math-errno"]
FLAGS += ["-fno-trapping-math", "-Wall", "-Wextra", "-Wno-psabi", "-I.", *shlex.split(os.environ.get("CXXFLAGS", ""))]
LINK_FLAGS = shlex.split(os.environ.get("LDFLAGS", ""))
# library: (header, further libraries, macro that tells the code that it is there; None if the build needs it)
CODECS = {
    "jpeg": ("jpeglib.h", [], None),
    "png": ("png.h", [], None),
    "deflate": ("libdeflate.h", [], "TFPICPAC_HAVE_DEFLATE"),
    "webp": ("webp/demux.h", ["webpdemux"], "TFPICPAC_HAVE_WEBP"),
    "tiff": ("tiffio.h", [], "TFPICPAC_HAVE_TIFF"),
    "gif": ("gif_lib.h", [], "TFPICPAC_HAVE_GIF"),
}


@functools.cache
def codec_flags() -> tuple[list[str], list[str]]:
    """Compile and link flags for the codecs that are installed and not named in TFPICPAC_WITHOUT."""
    defines, libraries = [], []
    for name, (header, more, macro) in CODECS.items():
        links = [f"-l{library}" for library in (*more, name)]
        program = f"#include <cstdio>\n#include <{header}>\nint main() {{}}\n"
        probe = [*CXX, *FLAGS, "-xc++", "-", "-o", os.devnull, *LINK_FLAGS, *links]
        wanted = name not in os.environ.get("TFPICPAC_WITHOUT", "").split(",")
        if wanted and subprocess.run(probe, input=program, text=True, capture_output=True).returncode == 0:
            defines += [f"-D{macro}"] if macro else []
            libraries += links
        elif macro is None:
            raise SystemExit(
                f"tfpicpac needs a C++ compiler and {header}. On Debian or Ubuntu: "
                "apt-get install g++ libjpeg-dev libpng-dev libdeflate-dev libwebp-dev libtiff-dev libgif-dev"
            )
    return defines, libraries


@functools.cache
def tensorflow_flags() -> tuple[list[str], list[str]]:
    """TensorFlow's compile and link flags, asked in a child so that the build does not hold it in memory."""
    ask = (
        "import json, tensorflow as t; s = t.sysconfig; print(json.dumps([s.get_compile_flags(), s.get_link_flags()]))"
    )
    answer = subprocess.run([sys.executable, "-c", ask], capture_output=True, text=True)
    if answer.returncode:
        raise SystemExit(f"tfpicpac compiles against TensorFlow's headers, but importing it failed:\n{answer.stderr}")
    compile_flags, link_flags = json.loads(answer.stdout.splitlines()[-1])
    return [flag.replace("-I", "-isystem", 1) if flag.startswith("-I") else flag for flag in compile_flags], link_flags


@functools.cache
def tensorflow_version() -> str:
    """Found without importing it, under whichever name it was installed (tensorflow-cpu, tf-nightly)."""
    names = importlib.metadata.packages_distributions().get("tensorflow")
    if not names:
        raise SystemExit("tfpicpac compiles against TensorFlow's headers. Install it first: pip install tensorflow")
    return importlib.metadata.version(names[0])


def flags_for(source: Path) -> list[str]:
    if source.parts[1] == "kernels":
        return tensorflow_flags()[0]
    if source.parts[1] == "python":
        return ["-O1", "-isystem", pybind11.get_include(), "-isystem", sysconfig.get_path("include")]
    return []


def is_current(target: Path, inputs: list[str] | list[Path]) -> bool:
    try:
        return all(Path(name).stat().st_mtime <= target.stat().st_mtime for name in inputs)
    except FileNotFoundError:
        return False


class BuildNative(build_ext):
    """Compiles in parallel, and only what has changed."""

    def get_ext_filename(self, name: str) -> str:
        if name.endswith("libtfpicpac_ops"):
            return os.path.join(*name.split(".")) + ".so"
        return super().get_ext_filename(name)

    def build_extensions(self) -> None:
        # An editable install would compile in a folder that it then deletes.
        self.build_temp = f"build/temp.{sysconfig.get_platform()}-{sys.implementation.cache_tag}"
        self.defines = codec_flags()[0]
        self.stamp = Path(self.build_temp, "flags")
        self.stamp.parent.mkdir(parents=True, exist_ok=True)
        settings = str([*CXX, *FLAGS, *LINK_FLAGS, *self.defines, tensorflow_version()])
        if not self.stamp.exists() or self.stamp.read_text() != settings:
            self.stamp.write_text(settings)
        sources = sorted({source for extension in self.extensions for source in extension.sources})
        sources.sort(key=lambda source: "/python/" not in source)  # the slowest first, so that all cores end together
        with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 16)) as pool:
            objects = dict(zip(sources, pool.map(self.compile, map(Path, sources)), strict=True))
        for extension in self.extensions:
            self.link(extension.name, [objects[source] for source in extension.sources])

    def compile(self, source: Path) -> Path:
        target = Path(self.build_temp, source).with_suffix(".o")
        rule = target.with_suffix(".d")
        headers = rule.read_text().replace("\\\n", " ").partition(":")[2].split() if rule.exists() else []
        if not is_current(target, [str(source), str(self.stamp), str(rule), *headers]):
            target.parent.mkdir(parents=True, exist_ok=True)
            flags = [*FLAGS, *self.defines, *flags_for(source), "-MMD"]
            subprocess.run([*CXX, *flags, "-c", str(source), "-o", str(target)], check=True)
            target.touch()
        return target

    def link(self, name: str, objects: list[Path]) -> None:
        target = Path(self.get_ext_fullpath(name))
        if is_current(target, objects):
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        # Codecs come first, so that their symbols bind to the system's libraries and not to TensorFlow's copies.
        libraries = [*LINK_FLAGS, *codec_flags()[1], "-pthread", "-ldl"]
        if name == OPS:
            # If the library does not load, tfpicpac/_ops.py finds this name in its bytes and reports the version.
            soname = f"libtfpicpac_ops-tensorflow-{tensorflow_version()}.so"
            libraries += [*tensorflow_flags()[1], "-Wl,--no-undefined", f"-Wl,-soname,{soname}"]
        subprocess.run([*CXX, "-shared", *map(str, objects), *libraries, "-o", str(target)], check=True)


def sources_without(front_end: str) -> list[str]:
    return sorted(str(path) for path in Path("ops").rglob("*.cc") if path.parts[1] != front_end)


setup(
    ext_modules=[Extension(CORE, sources_without("kernels")), Extension(OPS, sources_without("python"))],
    cmdclass={"build_ext": BuildNative},
)
