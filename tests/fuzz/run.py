"""Runs one harness under libFuzzer. C++ is built with ASan and UBSan, and needs clang. Python needs the fuzz extra.

    python tests/fuzz/run.py jpeg_decoder 60
    python tests/fuzz/run.py jpeg_decoder 0 build/fuzz/jpeg_decoder/crash-...   # replays a finding

A C++ harness is NAME.cc, a line in CMakeLists.txt, and seeds/NAME.py, whose function `seeds` yields the first inputs
as bytes. A Python harness is python/NAME.py; python/driver.py says what it holds.
The corpus and findings go to build/fuzz/NAME. The exit status is 0 if nothing was found.

The harnesses:

- `record_file`: The reader and `repair`'s search, also with checksums put right.
- `annotation`: JSON, shapes, run lengths and the ops' options.
- `codecs`: Every image format.
- `fast_image`: The fast encoding, in memory and read in parts.
- `inflate`: Our inflater, against zlib.
- `tiff_regions`: Regions and pyramids of a TIFF, also one that changes while it is read.
- `jpeg_decoder`; `jpeg_index`: Our JPEG decoder; its seek index.
- `containers`: TFRecords, WebDataset's tars and Parquet.
- `text_files`: CSV, lists, YOLO's labels, class names, legends and image sets.
- `documents`: COCO, VOC, LabelMe, CVAT, VIA, Label Studio, YAML, archives and a database's metadata.

The last three are Python, so they run under atheris without sanitizers. mmsegmentation's configs are programs, and are
not fuzzed.
"""

import argparse
import hashlib
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(1, str(HERE.parent / "helpers"))  # for the tests' helpers, which seeds use too

from sanitizers import ROOT, build  # noqa: E402

SECONDS_FOR_ONE_INPUT = 25  # longer counts as a hang
PYTHON_HARNESSES = ["containers", "documents", "text_files"]


def write_seeds(name, corpus):
    corpus.mkdir(exist_ok=True)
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
    fuzzer = build("fuzz", arguments.harness)
    if not inputs:
        inputs = [folder / "corpus"]
        write_seeds(arguments.harness, inputs[0])
    os.execv(fuzzer, [fuzzer, duration, *defaults, *options, *inputs])


if __name__ == "__main__":
    main()
