"""Runs a harness of this folder under atheris, with the working directory as its scratch space. run.py starts it.

A harness has CASES: pairs of a function that takes a file's bytes, and its seeds. An input's first byte picks the case.
A finding is any exception but an error that tfpicpac itself worded, a NumPy warning, a hang, or 2 GB of memory.
"""

import dis
import functools
import importlib
import os
import random
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path

import atheris
from mutating import mutate

ROOT = Path(__file__).resolve().parents[3]
FOLLOWED = ["tfpicpac", "tarfile", "zipfile"]
WITHOUT_PARSERS = [f"tfpicpac.{name}" for name in ("_detection", "map_back", "targets", "tools", "transforms")]


class Fenced(PermissionError):
    pass


def stay_inside(folders):
    """Inputs name paths, and must not get the rest of the machine read or walked."""
    allowed = tuple(os.path.join(folder, "") for folder in folders)

    def audit(event, arguments):
        is_by_name = event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], str | os.PathLike)
        if is_by_name and not (os.path.abspath(arguments[0]) + "/").startswith(allowed):
            raise Fenced(13, "outside the fuzzer's folder")

    sys.addaudithook(audit)


def is_clear(error):
    """A DataError, or a ValueError or OSError from a raise statement of ours that does not just pass on another."""
    if isinstance(error, Fenced | sys.modules["tfpicpac"].DataError):
        return True
    if error.__context__ and str(error.__context__) in str(error):
        return is_clear(error.__context__)
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    code = last.tb_frame.f_code
    ours = last.tb_frame.f_globals["__name__"].startswith("tfpicpac")
    return ours and dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"


def run_case(cases, data):
    with clear_errors([]):
        if data:
            cases[data[0] % len(cases)][0](data[1:])


@contextmanager
def clear_errors(caught):
    try:
        yield
    except (ValueError, OSError) as error:
        if not is_clear(error):
            raise
        caught.append(error)


def write_seeds(cases, corpus):
    """A case that refuses all its seeds would test little but that refusal."""
    os.makedirs(corpus, exist_ok=True)
    for number, (case, seeds) in enumerate(cases):
        refusals = []
        for seed in seeds:
            Path(corpus, f"seed-{number}-{seeds.index(seed)}").write_bytes(bytes([number]) + seed)
            with clear_errors(refusals):
                case(seed)
        assert len(refusals) < len(seeds), f"case {number} accepts no seed: {refusals}"


def mutate_input(seeds, data, max_size, seed):
    choices = random.Random(seed)
    if choices.random() < 0.15:  # libFuzzer would neglect the cases whose seeds reach the same code as another's
        number = choices.randrange(len(seeds))
        data = bytes([number]) + choices.choice(seeds[number])
    if len(data) < 2 or choices.random() < 0.02:  # this may also hand one parser another's file
        return atheris.Mutate(data[:max_size], max_size)
    changed = mutate(data[1:], choices) if choices.random() < 0.75 else None
    return (data[:1] + (changed or atheris.Mutate(data[1:max_size], max_size - 1)))[:max_size]


def main(name, corpus, *arguments):
    sys.path += [str(ROOT / "tests" / "helpers")]
    with atheris.instrument_imports(include=FOLLOWED, exclude=WITHOUT_PARSERS):
        cases = importlib.import_module(name).CASES
    warnings.simplefilter("ignore", UserWarning)
    warnings.simplefilter("error", RuntimeWarning)
    stay_inside([os.getcwd(), ROOT, *sys.path])
    write_seeds(cases, corpus)
    options = [name, "-max_len=8192", "-entropic_scale_per_exec_time=1", *arguments]
    mutator = functools.partial(mutate_input, [seeds for _, seeds in cases])
    atheris.Setup(options, functools.partial(run_case, cases), custom_mutator=mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
