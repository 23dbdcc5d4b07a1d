"""Makes a manylinux wheel of a plain one: adds the codecs, under private names, and their notices.

scripts/wheel runs this, in the Python that built the wheel:  bundle.py WHEEL CONDA_PREFIX DESTINATION
"""

import hashlib
import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PLATFORM = "manylinux_2_24_x86_64"
PREAMBLE = """\
This wheel holds the following software, each part under its own licence.

This software is based in part on the work of the Independent JPEG Group.
"""


@dataclass
class Notice:
    name: str
    version: str
    licence: str
    files: list[Path]

    def text(self) -> str:
        """Exits unless the software may be bundled."""
        if not self.files or not self.licence:
            raise SystemExit(f"{self.name} would be bundled, but its package has no licence text")
        if "GPL" in self.licence and "GCC-exception" not in self.licence:
            raise SystemExit(f"{self.name} would be bundled, but its licence is {self.licence}")
        heading = f"{'=' * 79}\n{self.name} {self.version} ({self.licence})\n{'=' * 79}"
        return "\n\n".join([heading, *(file.read_text("utf-8") for file in self.files)])


def conda_notice(prefix: Path, library: str) -> Notice:
    """That of the package which installed a file of this name."""
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        if any(Path(file).name == library for file in package["files"]):
            kept = Path(package["extracted_package_dir"], "info", "licenses").rglob("*")
            installed = (prefix / file for file in package["files"] if file.endswith("/README.ijg"))
            files = sorted(file for file in (*kept, *installed) if file.is_file())
            return Notice(package["name"], package["version"], package.get("license", ""), files)
    raise SystemExit(f"{library} would be bundled, but no package in {prefix} holds it, so it has no notice")


def notices(prefix: Path, libraries: list[str]) -> str:
    """For these shared libraries, and for what is compiled into tfpicpac's own."""
    shared = {notice.name: notice for notice in (conda_notice(prefix, library) for library in libraries)}
    runtime = conda_notice(prefix, "libstdc++.a")
    runtime.files += prefix.glob("share/licenses/libstdc++/*")
    pybind11 = importlib.metadata.distribution("pybind11")
    texts = [Path(str(file.locate())) for file in pybind11.files or () if file.name == "LICENSE"]
    compiled_in = [
        Notice("pybind11", pybind11.version, "BSD-3-Clause", texts),
        Notice("TensorFlow's C headers", importlib.metadata.version("tensorflow"), "Apache-2.0", [Path("LICENSE")]),
        conda_notice(prefix, "highway.h"),
        runtime,
    ]
    return "\n\n".join([PREAMBLE, *(notice.text() for notice in (*shared.values(), *compiled_in))])


def add_zlib(prefix: Path, folder: Path) -> None:
    """auditwheel leaves zlib to the system, but only a bundled copy can be renamed."""
    original = prefix / "lib" / "libz.so.1"
    name = f"libz-{hashlib.sha256(original.read_bytes()).hexdigest()[:8]}.so.1"
    for library in folder.iterdir():
        subprocess.run(["patchelf", "--replace-needed", original.name, name, library], check=True)
        subprocess.run(["patchelf", "--set-rpath", "$ORIGIN", "--force-rpath", library], check=True)
    subprocess.run(["patchelf", "--set-soname", name, shutil.copy(original, folder / name)], check=True)


def rename_symbols(codecs: list[Path], users: list[Path], scratch: Path) -> None:
    """TensorFlow 2.20 and 2.21 export their giflib, zlib and zstd to the whole process, ahead of any bundled copy."""
    listing = subprocess.check_output(["x86_64-conda-linux-gnu-nm", "--dynamic", "--defined-only", *codecs], text=True)
    names = set(re.findall(r" [BDRT] (\w+)", listing)) - {"_init", "_fini", "_end", "_edata", "__bss_start"}
    table = scratch / "symbols"
    table.write_text("".join(f"{name} tfpicpac_{name}\n" for name in sorted(names)))
    for library in (*codecs, *users):
        subprocess.run(["patchelf", "--rename-dynamic-symbols", table, library], check=True)


def main(wheel: Path, prefix: Path, destination: Path) -> None:
    def run(*command: str | Path) -> None:
        environment = os.environ | {"AUDITWHEEL_LD_LIBRARY_PATH": str(prefix / "lib")}
        subprocess.run([sys.executable, "-m", *command], check=True, env=environment)

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # The ops must use the library of the TensorFlow that loads them.
        options = ["--plat", PLATFORM, "--only-plat", "--exclude", "libtensorflow_framework.so.2"]
        run("auditwheel", "repair", *options, "--wheel-dir", scratch, wheel)
        run("wheel", "unpack", "--dest", scratch / "unpacked", *scratch.glob("*.whl"))
        (root,) = scratch.glob("unpacked/*")
        add_zlib(prefix, root / "tfpicpac.libs")
        bundled = sorted(root.glob("tfpicpac.libs/*"))
        originals = [re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name) for library in bundled]  # less the hash
        (licences,) = root.glob("*.dist-info/licenses")
        (licences / "THIRD-PARTY-NOTICES.txt").write_text(notices(prefix, originals), "utf-8")
        rename_symbols(bundled, sorted(root.glob("tfpicpac/*.so")), scratch)
        run("wheel", "pack", "--dest-dir", destination, root)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
