"""`record` and `predict -`, with a pseudo-terminal and a pipe in place of a board."""

import io
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from users import machine, machine_model

import edgefourier
from edgefourier import EdgefourierError, EdgefourierWarning
from edgefourier.api import recording
from edgefourier.api.model import named_schema
from edgefourier.logs import ReadOptions, open_log, survey
from edgefourier.logs.captures.live import open_stream
from edgefourier.logs.schema import concatenate
from edgefourier.recorder import SILENCE, Recorder

COMMAND = [sys.executable, "-m", "edgefourier"]
ROWS = [f"{row * 7 % 10}.5,{row * 3 % 8}" for row in range(12)]
BANNER = ["rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)", *["load:0x40078000,len:1344"] * 3, "Ready, set..."]


class Board:
    def __init__(self):
        pty, tty = pytest.importorskip("pty"), pytest.importorskip("tty")
        self.cable, self._port = pty.openpty()
        tty.setraw(self._port)
        self.port = os.ttyname(self._port)

    def print(self, *lines, end="\r\n"):
        os.write(self.cable, "".join(line + end for line in lines).encode("latin-1"))

    def unplug(self):
        os.close(self.cable)
        os.close(self._port)


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


def record(path, lines, tail="", **options):
    """The board prints once the port is open, and its cable is pulled once all has been read."""
    board, calls = Board(), []

    def progress(stage, rows, _):
        calls.append(stage)
        if len(calls) == 1:
            board.print(*lines)
            board.print(tail, end="")
        if len(calls) == 8:
            board.unplug()

    still = SimpleNamespace(monotonic=lambda: 1.0, sleep=time.sleep)  # so that a busy machine makes no silences
    with pytest.warns(EdgefourierWarning, match="has gone"), patch.object(recording, "time", still):
        return edgefourier.record(board.port, path, progress=progress, **options)


def test_recordings_add_up_to_one_log_with_one_header(tmp_path):
    log = tmp_path / "log.csv"
    first = record(log, [*BANNER, "ax,ay", *ROWS[:8], "Link lost, trying again", "1.5,\xff"], "7.5,", label="rest")
    record(log, ["ax,ay", *ROWS[8:10]], label="big, wave")
    record(log, ROWS[10:], label="rest")
    rows = [line for line in log.read_text().splitlines() if not line.lstrip('"').startswith("# ")]
    labels = ["rest"] * 8 + ['"big, wave"'] * 2 + ["rest"] * 2
    assert rows == ["ax,ay,label", *map(",".join, zip(ROWS, labels, strict=True))]
    assert (first.rows, first.comments) == (8, 7) and "Link lost, trying again" in log.read_text()
    found = survey(log)
    assert (found.class_counts, found.dropped) == ({"rest": 10, "big, wave": 2}, {"of comment": 7})


@pytest.mark.parametrize(
    ("form", "header"),
    [
        ("ax:{} ay:{}", ["ax,ay,label"]),
        ("X: {} Y: {} m/s^2", ["X,Y,label"]),
        ("X: {}  Y: {}  g ", ["X,Y,label"]),
        ("({}, {})", []),
        ("{}\t{}\t", []),
        ("I (31) imu: {} {}", []),
    ],
)
def test_any_form_of_line_is_saved_as_csv(tmp_path, form, header):
    record(tmp_path / "log.csv", [form.format(*row.split(",")) for row in ROWS], label="a")
    assert (tmp_path / "log.csv").read_text().splitlines() == header + [f"{row},a" for row in ROWS]


def test_rows_join_an_existing_file_in_its_own_way(tmp_path):
    (log := tmp_path / "log.csv").write_text("ax;ay;kind\n1;2;old")
    record(log, ROWS[:1], label="new")
    assert log.read_text() == "ax;ay;kind\n1;2;old\n# take\n0.5;0;new\n"


@pytest.mark.filterwarnings("ignore:.*has gone")
@pytest.mark.parametrize(
    ("old", "lines", "cause"),
    [
        (b"ax,ay,az,label\n1,2,3,a\n", ROWS, "has the columns 'ax', 'ay', 'az', 'label'"),
        (b"ax,ay,label\n1,2,a\n", ["gx,gy", *ROWS], "sends 'gx', 'gy'"),
        (b"\x89\0\xff", ROWS, "cannot add rows"),
        (b"", ["\xf8\x80\xfe"] * 9, "--baud"),
    ],
)
def test_a_file_is_left_alone_by_rows_that_do_not_fit_it(tmp_path, old, lines, cause):
    (log := tmp_path / "log.csv").write_bytes(old)
    board, unsent = Board(), list(lines)

    def progress(*_):
        board.print(*unsent)
        unsent.clear()

    with pytest.raises(EdgefourierError, match=cause):
        edgefourier.record(board.port, log, label="b", seconds=0.5, progress=progress)
    board.unplug()
    assert log.read_bytes() == old


def test_the_first_line_of_a_board_that_was_already_printing_is_no_row(tmp_path, monkeypatch):
    board, serial = Board(), pytest.importorskip("serial")
    opened = serial.Serial.open
    monkeypatch.setattr(serial.Serial, "open", lambda port: (opened(port), board.print("5,3", *ROWS)))
    assert edgefourier.record(board.port, tmp_path / "log.csv", seconds=0.2).rows == len(ROWS)
    board.unplug()
    assert (tmp_path / "log.csv").read_text().splitlines() == ['"# 5,3"', *ROWS]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("record absent -o new.csv", "cannot open absent"),
        ("record absent -o model.efp", "name it .csv"),
        ("record absent -o nowhere/new.csv", "folder does not exist"),
        ("record absent -o new.csv --label NaN", "would not be read back"),
        ("record absent -o new.csv --seconds 0", "more than 0"),
    ],
)
def test_a_mistake_is_named_before_anything_is_recorded(refused, line, cause):
    assert cause in refused(line)


def saved(tmp_path, *parts, old="", waiting=False):
    """The file, once a recorder has had these runs of lines, each followed by a pause."""
    (log := tmp_path / "log.csv").write_text(old)
    recorder = Recorder("the board", log, "a")
    recorder.was_waiting = waiting
    for part in parts:
        for line in part:
            recorder.add([f"{line}\n"])
        recorder.add([], pause=True)
    recorder.close()
    lines = [line.strip('"') for line in log.read_text().removeprefix(old).splitlines()]
    assert recorder.rows == sum(not line.startswith("#") for line in lines)
    return [line.removesuffix(",a") for line in lines]


@pytest.mark.parametrize("old", ["", "1,2,b\n3,4,b\n"])
@pytest.mark.parametrize("top", [3, 10])
def test_a_countdown_does_not_set_the_shape(tmp_path, old, top):
    lines = saved(tmp_path, ["Starting in"], *([number] for number in range(top, 0, -1)), ROWS, old=old)
    assert [line for line in lines if not line.startswith("#")] == ROWS and "# 3" in lines


def test_nor_is_it_taken_for_single_readings(tmp_path):
    assert saved(tmp_path, [3, 2, 1], [512, 7, 3, 2, 1]) == ["# 3", "# 2", "# 1", "512", "7", "3", "2", "1"]


def test_a_reset_joins_no_lines_and_what_the_port_held_is_no_row(tmp_path):
    lines = saved(tmp_path, ROWS[:7], [f"15{SILENCE}{ROWS[0]}", *ROWS[1:]])
    assert lines[-len(ROWS) - 1 :] == ["# gap", *ROWS] and "# 15" in lines
    assert all(line.startswith("#") for line in lines[: -len(ROWS)])
    assert saved(tmp_path, ROWS[:7], [SILENCE + ROWS[0], *ROWS[1:]], waiting=True)[7:] == ["# gap", *ROWS]


@pytest.mark.parametrize("before", [10, 40])
def test_rows_before_a_later_reset_stay(tmp_path, before):
    lines = saved(tmp_path, ROWS * before, [f"15{SILENCE}{ROWS[0]}"], [*BANNER, *ROWS])
    assert [line for line in lines if not line.startswith("#")] == [*ROWS * before, ROWS[0], *ROWS]
    assert lines.count("# gap") == 2


def test_a_slow_sketch_may_pause_within_a_row(tmp_path):
    assert saved(tmp_path, [row.replace(",", f",{SILENCE}") for row in ROWS]) == ROWS


def test_the_rate_that_record_measured_reaches_the_survey(tmp_path, monkeypatch):
    now, board = [0.0], Board()

    def progress(*_):
        now[0] += 0.02
        board.print(ROWS[round(now[0] * 50) % len(ROWS)])

    monkeypatch.setattr(recording, "time", SimpleNamespace(monotonic=lambda: now[0]))
    for label in "ab":
        edgefourier.record(board.port, tmp_path / "log.csv", label=label, seconds=3, progress=progress)
    board.unplug()
    with pytest.warns(EdgefourierWarning, match="no header"):
        found = survey(tmp_path / "log.csv")
    assert found.rate == pytest.approx(50, 0.05) and (tmp_path / "log.csv").read_text().count("# take") == 1


def test_record_says_when_another_program_has_the_port(refused):
    board, serial = Board(), pytest.importorskip("serial")
    with serial.Serial(board.port, exclusive=True):
        assert "another program has" in refused(f"record {board.port} -o new.csv --seconds 1")
    board.unplug()


def test_record_takes_a_url(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        unsent = ["".join(f"{row}\n" for row in ROWS * 50).encode()]

        def progress(*_):
            while unsent:
                with server.accept()[0] as link:
                    link.sendall(unsent.pop())

        with pytest.warns(EdgefourierWarning, match="has gone"):
            port = f"socket://127.0.0.1:{server.getsockname()[1]}"
            assert edgefourier.record(port, tmp_path / "log.csv", progress=progress).rows == 50 * len(ROWS)


def test_record_names_its_missing_extra(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "serial", None)
    assert "pip install pyserial" in refused("record absent -o new.csv")


def test_ctrl_c_loses_no_whole_line(tmp_path):
    board, log = Board(), tmp_path / "log.csv"
    line = [*COMMAND, "record", board.port, "-o", log, "--label", "a"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "recording\n"
        for times in 1, 2:
            board.print(*ROWS)
            wait_for(lambda times=times: log.exists() and log.read_text().count(",a\n") == times * len(ROWS))
        assert any("rows a second: 24" in status for status in process.stderr)
        board.print(*ROWS, "9.")
        board.print("1.5,2", end="")
        process.send_signal(signal.SIGINT)
        (watchdog := threading.Timer(120, process.kill)).start()
        out, _ = process.communicate()
        watchdog.cancel()
        assert "Added 36 rows" in out and process.returncode == 0
    board.unplug()
    assert log.read_text().replace("# gap\n", "").splitlines() == [f"{row},a" for row in ROWS * 3] + ["# 9."]


def test_lines_still_on_their_way_at_the_end_are_kept(tmp_path, monkeypatch):
    class SlowPort(io.BytesIO):
        """Like a USB adapter, it has nothing waiting until it is waited for."""

        @property
        def in_waiting(self):
            return len(self.getvalue()) - self.tell() if self.tell() > 1 else 0

    monkeypatch.setattr(recording, "_open", lambda *_: SlowPort("\n".join(["", *ROWS, ""]).encode()))
    assert edgefourier.record("port", tmp_path / "log.csv", seconds=1e-9).rows == len(ROWS)


def test_predict_answers_each_line_before_the_next_is_sent(run):
    header, *rows = Path("later.csv").read_text().splitlines()[:30]
    expected = run("predict model.efp later.csv").out.splitlines(keepends=True)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "predict", "model.efp", "-"], text=True, **pipes) as process:
        (watchdog := threading.Timer(120, process.kill)).start()
        print(*BANNER, header, sep="\n", file=process.stdin, flush=True)
        answers = [process.stdout.readline()]
        for number, row in enumerate(rows):
            print(*['"Link lost'] * (number == 9), row, sep="\n", file=process.stdin, flush=True)
            answers.append(process.stdout.readline())
        rest, said = process.communicate()
        watchdog.cancel()
    assert (answers, rest, process.returncode) == (expected[:30], "", 0)
    assert "left out line 16, 'Link lost'" in said


def streamed(text, size, **options):
    pieces = (text.encode()[at : at + size] for at in range(0, len(text), size))
    log = open_stream(lambda: next(pieces, b""), "the pipe", named_schema(machine_model()), ReadOptions(**options))
    return list(log.blocks())


TABLE = machine(40).to_csv(index=False, lineterminator="\n")
BODY = TABLE.partition("\n")[2]
STREAMS = {
    "header": TABLE,
    "no header": BODY,
    "first line cut": "te,50.5,ok\n" + BODY,
    "banner": "\r\n".join([*BANNER, *TABLE.split("\n")]),
    "spaces": "Looking for the sensor...\n" + TABLE.replace(",", " "),
    "decimal commas": TABLE.replace(",", ";").replace(".", ","),
    "keys": "".join("load:{},site:{},hum:{},state:{}\n".format(*row.split(",")) for row in BODY.split()),
    "no last line end": TABLE.rstrip(),
}


@pytest.mark.filterwarnings("ignore::edgefourier.EdgefourierWarning")
@pytest.mark.parametrize("size", [7, 1 << 16])
@pytest.mark.parametrize("form", STREAMS)
def test_a_stream_gives_the_rows_of_the_clean_file(tmp_path, form, size):
    (tmp_path / "clean.csv").write_text(TABLE)
    clean = concatenate(list(open_log(tmp_path / "clean.csv", named_schema(machine_model())).blocks()))
    block = concatenate(streamed(STREAMS[form], size))
    assert (block.x.tolist(), block.y.tolist()) == (clean.x.tolist(), clean.y.tolist())


@pytest.mark.parametrize("size", [7, 1 << 16])
def test_a_garbled_number_in_a_stream_is_missing_and_ends_nothing(size):
    header, *rows = TABLE.split()
    rows[20] = "1x" + rows[20]
    with pytest.warns(EdgefourierWarning, match="line 22: '1x.* is missing"):
        block = concatenate(streamed("\n".join([header, *rows, ""]), size))
    assert len(block) == 40 and np.argwhere(np.isnan(block.x)).tolist() == [[20, 0]]


def test_a_stream_that_never_fits_is_refused_without_waiting_for_its_end():
    with pytest.raises(EdgefourierError, match="2 columns with no names, but the model has 3 inputs"):
        open_stream(lambda: b"1.5,2\n", "the pipe", named_schema(machine_model()), ReadOptions())
    with pytest.raises(EdgefourierError, match="no column 'load'"):
        streamed(TABLE.replace("load", "lead"), 9)
    with pytest.raises(EdgefourierError, match="is empty"):
        streamed("", 9)
    assert streamed(TABLE.partition("\n")[0], 9) == []
