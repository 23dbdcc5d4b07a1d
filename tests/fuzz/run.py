"""Runs one harness under libFuzzer. C++ is built with ASan and UBSan, and needs clang. Python needs the fuzz extra.

    python tests/fuzz/run.py jpeg_decoder 60
    python tests/fuzz/run.py jpeg_decoder 0 build/fuzz/jpeg_decoder/crash-...   # replays a finding

A C++ harness is two files. NAME.cc has lines that start with "// Build:" and list the sources (globs from the
repository's root) and the flags that it needs. seeds/NAME.py has a function `seeds` that yields the first inputs, as
bytes. A Python harness is python/NAME.py; python/driver.py says what it holds.
The corpus and findings go to build/fuzz/NAME. The exit status is 0 if nothing was found.
"""

import argparse
import hashlib
import importlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FLAGS = ["-std=c++17", "-O2", "-gline-tables-only", "-fno-omit-frame-pointer", "-ffp-contract=off", "-I."]
FLAGS += ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS"]
FLAGS += ["-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"]
OBJECTS = Path("build", "fuzz", "objects")  # shared by the harnesses that compile a file alike
SECONDS_FOR_ONE_INPUT = 25  # longer counts as a hang
PYTHON_HARNESSES = ["documents", "text_files"]


def compile_if_changed(source, flags):
    command = ["clang++", *FLAGS, *flags, "-MMD", "-c", str(source)]
    target = OBJECTS / f"{source.stem}-{hashlib.sha1(str(command).encode()).hexdigest()[:8]}.o"
    try:
        inputs = target.with_suffix(".d").read_text().replace("\\\n", " ").partition(":")[2].split()
        if all(Path(name).stat().st_mtime <= target.stat().st_mtime for name in inputs):
            return target
    except FileNotFoundError:
        pass
    print(f"compiling {source}", flush=True)
    subprocess.run([*(["ccache"] if shutil.which("ccache") else []), *command, "-o", target], check=True)
    return target


def build(name, folder):
    harness = (HERE / f"{name}.cc").relative_to(ROOT)
    words = " ".join(re.findall(r"^// Build:(.*)", harness.read_text(), re.MULTILINE)).split()
    libraries = [word for word in words if word.startswith("-l")]
    flags = [word for word in words if word.startswith("-") and word not in libraries]
    sources = sorted({path for word in words if not word.startswith("-") for path in Path().glob(word)})
    OBJECTS.mkdir(exist_ok=True)
    objects = [compile_if_changed(source, flags) for source in (harness, *sources)]
    subprocess.run(["clang++", *FLAGS, *objects, *libraries, "-o", folder / "fuzzer"], check=True)
    return folder / "fuzzer"


def write_seeds(name, corpus):
    corpus.mkdir(exist_ok=True)
    sys.path.insert(1, str(HERE.parent))  # seeds may use the tests' helpers
    for seed in importlib.import_module(f"seeds.{name}").seeds():
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def run_python(name, corpus, arguments):
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as scratch:
        command = [sys.executable, HERE / "python" / "driver.py", name, corpus, *arguments]
        return subprocess.run(command, cwd=scratch, env=os.environ | {"PYTHONHASHSEED": "0"}).returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("harness", choices=sorted(path.stem for path in HERE.glob("*.cc")) + PYTHON_HARNESSES)
    parser.add_argument("seconds", type=int, help="0 only runs the corpus, or the given inputs")
    parser.add_argument("more", nargs=argparse.REMAINDER, help="libFuzzer's own options, or inputs to replay")
    arguments = parser.parse_args()
    options = [word for word in arguments.more if word.startswith("-")]
    inputs = [Path(word).resolve() for word in arguments.more if word not in options]

    os.chdir(ROOT)
    folder = Path("build", "fuzz", arguments.harness)
    folder.mkdir(parents=True, exist_ok=True)
    duration = f"-max_total_time={arguments.seconds}" if arguments.seconds else "-runs=0"
    defaults = [f"-timeout={SECONDS_FOR_ONE_INPUT}", f"-artifact_prefix={ROOT / folder}/", "-print_final_stats=1"]
    if arguments.harness in PYTHON_HARNESSES:
        corpus = ROOT / folder / "corpus"
        sys.exit(run_python(arguments.harness, corpus, [duration, *defaults, *options, *(inputs or [corpus])]))
    if not shutil.which("clang++"):
        parser.error("clang++ is missing. On Debian or Ubuntu: apt-get install clang libclang-rt-dev")
    fuzzer = build(arguments.harness, folder)
    if not inputs:
        inputs = [folder / "corpus"]
        write_seeds(arguments.harness, inputs[0])
    os.execv(fuzzer, [fuzzer, duration, *defaults, *options, *inputs])


if __name__ == "__main__":
    main()
