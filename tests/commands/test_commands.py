"""What all commands share. Each one's own work is tested beside the function behind it."""

import functools
import os
import re
import shlex
import signal
import sys

import pytest
from databases import classified

import tfpicpac as tp
from tfpicpac import cli
from tfpicpac._base import command_line
from tfpicpac._records.appender import Appender


@pytest.fixture(autouse=True)
def database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classified("a.db", ["cat", "dog"])


def printed_by(words, capsys, status=0):
    with pytest.raises(SystemExit) as stop:
        cli.main(words)
    assert stop.value.code == status
    return "".join(capsys.readouterr())


def test_each_commands_help_has_an_example_that_it_accepts(capsys):
    names = re.findall(r"^    (\w+)", printed_by([], capsys), re.MULTILINE)
    assert len(names) == len(cli._COMMANDS)
    for name in names:
        program, *words = shlex.split(printed_by([name, "--help"], capsys).partition("example:")[2])
        assert (program, words[0]) == ("tfpicpac", name)
        cli._parser().parse_args(words)
    assert printed_by(["--version"], capsys) == f"tfpicpac {tp.__version__}\n"


def test_options_are_not_abbreviated(capsys):
    assert "unrecognized arguments: --js" in printed_by(["info", "a.db", "--js"], capsys, 2)


def test_a_limit_out_of_range_is_an_error(capsys):
    assert cli.main(["check", "a.db", "--max-pixels", "-1"]) == 1
    assert "max_pixels must be an integer from 1" in capsys.readouterr().err
    assert "up to 18 digits" in printed_by(["check", "a.db", "--max-record-bytes", "9" * 30], capsys, 2)
    for opener in (tp.Database, tp.Writer, tp.check):
        with pytest.raises(ValueError, match="max_record_bytes must be an integer"):
            opener("a.db", max_record_bytes=-1)


def test_a_stray_comma_makes_no_class(capsys):
    assert "an empty name" in printed_by(["relabel", "a.db", "out.db", "--classes", "cat,dog,"], capsys, 2)


def test_an_error_names_the_destination_and_not_its_draft(capsys, monkeypatch):
    assert cli.main(["export", "a.db", "a.db/out", "--format", "folders"]) == 1
    assert capsys.readouterr().err.endswith("/a.db/out'\n")
    monkeypatch.setattr(os, "makedirs", lambda *_, **__: None)  # as good as a read-only folder, even for root
    assert cli.main(["show", "a.db", "gone/a.png"]) == 1
    assert capsys.readouterr().err.endswith("/gone/a.png'\n")


def test_an_error_is_printed_after_the_progress_bar_is_gone(capsys, monkeypatch):
    def fail(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr(Appender, "append", fail)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert cli.main(["merge", "a.db", "out.db"]) == 1
    bar, _, last = capsys.readouterr().err.rpartition("\r")
    assert "records/s" in bar and last.startswith("tfpicpac: error:")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_removes_an_unfinished_file(number, request):
    request.addfinalizer(functools.partial(signal.signal, number, signal.signal(number, signal.SIG_DFL)))

    def where(record):
        assert len(os.listdir()) == 2
        signal.raise_signal(number)

    with pytest.raises(SystemExit, match=str(128 + number)):
        command_line.run(tp.tools.filter, {"source": "a.db", "destination": "out.db", "where": where})
    assert os.listdir() == ["a.db"]
    assert signal.getsignal(number) == signal.SIG_DFL


def test_the_service_starts_only_once_its_exposure_is_accepted(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)  # so that no server can start, whatever happens
    monkeypatch.setattr("socket.if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    assert cli.main(["service", "dispatcher"]) == 1
    assert "pass --listen-on-all-interfaces" in capsys.readouterr().err
