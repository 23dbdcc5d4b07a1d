"""Times tfpicpac beside its peers, on JPEGs made from a folder of photos. docs/performance.md has the method."""

import argparse
import functools
import importlib
import json
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from interleave import ROUNDS, Turn, alternate, describe_machine
from limit import ms_for_a_byte
from workers import Worker
from workload import Contender, Task, Workload, made_once


def find_workloads() -> dict[str, Workload]:
    modules = [importlib.import_module(path.stem) for path in sorted(Path(__file__).parent.glob("*_workloads.py"))]
    return {workload.name: workload for module in modules for workload in module.WORKLOADS}


def prepared(workload: Workload, photos: Path, scratch: Path) -> Path:
    def prepare(folder: Path) -> None:
        folder.mkdir(parents=True)
        workload.prepare(photos, folder)

    return made_once(scratch / workload.prepare.__name__, prepare)


def evict(folder: Path) -> None:
    """Drops the folder's files from the page cache."""
    os.sync()
    for parent, _, names in os.walk(folder):
        for name in names:
            descriptor = os.open(os.path.join(parent, name), os.O_RDONLY)
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
            os.close(descriptor)


class Session:
    """Keeps a process for each contender's name from one workload to the next, since imports are slow."""

    def __init__(self, options: argparse.Namespace, scratch: Path, cleanup: ExitStack) -> None:
        self._options, self._scratch, self._cleanup = options, scratch, cleanup
        self._workers: dict[tuple[str, bool], Worker] = {}
        self.versions: dict[str, str] = {}

    def measure(self, workload: Workload) -> dict[str, Any]:
        options = self._options
        data = prepared(workload, options.photos, self._scratch)
        contenders = [contender for contender in (*workload.ours, *workload.peers) if self._takes_part(contender)]
        for contender in contenders:
            self.versions |= self._worker(contender).open(contender, Task(data, workload.batch_size, options.threads))

        def turn(contender: Contender) -> Turn:
            if workload.cold:
                evict(data)
            return self._worker(contender).take_turn(options.seconds)

        timings = alternate({c.name: functools.partial(turn, c) for c in contenders}, options.rounds)
        results = {
            c.name: {"ours": c in workload.ours, "antialiased": c.antialiased} | timings[c.name].to_json()
            for c in contenders
        }
        for contender in filter(self._takes_part, workload.ours):
            results[contender.name]["output_bytes"] = self._worker(contender).output_bytes()
        return results

    def _takes_part(self, contender: Contender) -> bool:
        chosen = not self._options.only or contender.name in self._options.only
        return chosen and bool(self._options.peers_python or not contender.external)

    def _worker(self, contender: Contender) -> Worker:
        key = contender.name, contender.external
        if key not in self._workers:
            worker = Worker(self._options.peers_python if contender.external else sys.executable, self._options.threads)
            self._cleanup.callback(worker.close)
            self._workers[key] = worker
        return self._workers[key]


def show(name: str, results: dict[str, Any]) -> None:
    fastest = max((result["per_second"] for result in results.values() if not result["ours"]), default=0)
    print(name)
    for contender, result in results.items():
        spread = f"({min(result['rounds']):,.0f} to {max(result['rounds']):,.0f})"
        ratio = f"{result['per_second'] / fastest:6.2f}x the fastest peer" if result["ours"] and fastest else ""
        print(f"  {contender:24}{result['per_second']:9,.0f}/s {spread:22}{result['cpu_ms']:8.3f} CPU ms{ratio}")
    sys.stdout.flush()


def main() -> None:
    workloads = find_workloads()
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("photos", type=Path, help="a folder of JPEGs")
    add("workloads", nargs="*", metavar="workload", help=f"some of {', '.join(workloads)} (default: all)")
    add("--peers-python", metavar="PATH", help="the Python that setup_peers.sh made; without it, only TensorFlow's run")
    add("--only", nargs="+", metavar="NAME", help="these contenders alone")
    add("--threads", type=int, default=2, help="and cores (default: %(default)s)")
    add("--rounds", type=int, default=ROUNDS, help="default: %(default)s")
    add("--seconds", type=float, default=1.0, help="of each turn (default: %(default)s)")
    add("--scratch", type=Path, help="keeps the prepared data for the next run on the same photos")
    add("--json", type=Path, help="adds the results to this file")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(workloads):
        parser.error(f"there is no workload {min(unknown)!r}; choose from {', '.join(workloads)}")

    report = json.loads(options.json.read_text()) if options.json and options.json.exists() else {}
    with ExitStack() as cleanup:
        session = Session(
            options, options.scratch or Path(cleanup.enter_context(tempfile.TemporaryDirectory())), cleanup
        )
        for name in options.workloads or workloads:
            report.setdefault("workloads", {})[name] = results = session.measure(workloads[name])
            report.setdefault("versions", {}).update(session.versions)
            report.update(machine=describe_machine(), threads=options.threads, ms_for_a_byte=ms_for_a_byte())
            show(name, results)
            if options.json:
                options.json.write_text(json.dumps(report, indent=1) + "\n")


if __name__ == "__main__":
    main()
