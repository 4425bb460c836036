import shlex
from dataclasses import dataclass

import pytest
from users import machine, machine_model

from edgefourier.cli import run as run_command


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Run a command line in a folder that holds log.csv, later.csv and model.efp."""
    monkeypatch.chdir(tmp_path)
    machine().to_csv("log.csv", index=False)
    machine(2000, seed=1).to_csv("later.csv", index=False)
    machine_model().save("model.efp")

    def run(line, status=0):
        try:
            ended = run_command(shlex.split(line))
        except SystemExit as stop:
            ended = stop.code
        result = Result(ended, *capfd.readouterr())
        assert status in (None, ended), result.err
        return result

    return run


@pytest.fixture
def refused(run, tmp_path):
    """Run a command line that is a mistake: one message, status 2, no result, no file touched. Gives the message."""

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def refused(line):
        before, result = contents(), run(line, status=2)
        [message] = [line for line in result.err.splitlines() if not line.startswith("warning: ")]
        assert message.startswith("error: ") and not result.out and contents() == before
        return message

    return refused
