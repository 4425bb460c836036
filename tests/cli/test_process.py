"""What shows only in a process of its own."""

import os
import subprocess
import sys

import pytest
from users import steps

import edgefourier

COMMAND = [sys.executable, "-m", "edgefourier"]


def python(code):
    return subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True).stdout


def test_help_imports_no_heavy_library():
    loaded = python(
        "import sys, edgefourier, edgefourier.cli.parser\n"
        "edgefourier.cli.parser.build_parser().format_help()\n"
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    heavy = {"numpy", "pyarrow", "rich", "msgpack", "_cffi_backend", "matplotlib", "sklearn", "river", "dask", "pandas"}
    assert "edgefourier" in loaded.split() and heavy.isdisjoint(loaded.split())


def test_only_exporting_imports_the_template_engine():
    loaded = python("import sys, edgefourier.api, edgefourier.cli.commands\nprint(*sys.modules)").split()
    assert "edgefourier.api" in loaded and "jinja2" not in loaded


def test_importing_and_using_the_package_changes_no_global_state(run):
    before, after = python(
        "import csv, decimal, gc, locale, logging, os, random, signal, sys, warnings\n"
        "import matplotlib.figure, numpy as np, pyarrow as pa\n"
        "def state():\n"
        "    root = logging.getLogger()\n"
        "    print(hash(repr([np.geterr(), np.get_printoptions(), np.random.get_state(), random.getstate(),\n"
        "        root.level, root.handlers, warnings.filters, warnings.showwarning, dict(os.environ), sys.excepthook,\n"
        "        signal.getsignal(signal.SIGINT), sys.getrecursionlimit(), matplotlib.rcParams.copy(), os.getcwd(),\n"
        "        csv.field_size_limit(), csv.list_dialects(), locale.setlocale(locale.LC_ALL), decimal.getcontext(),\n"
        "        gc.isenabled(), gc.get_threshold(), sys.path, pa.cpu_count(), pa.io_thread_count()])))\n"
        "state()\n"
        "from edgefourier import *\n"
        "evaluate(pack('later.csv'), 'log.csv', report='page.html')\n"
        "state()"
    ).split()
    assert before == after


@pytest.mark.parametrize("line", ["predict model.efp later.csv", "inspect model.efp"])
def test_a_closed_pipe_is_quiet(run, line):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *line.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def on_a_terminal(line):
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(
        [*COMMAND, *line.split()], stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(terminal)
        try:
            while part := os.read(screen, 4096):
                shown += part
        except OSError:  # Linux ends a terminal's output so.
            pass
    os.close(screen)
    return shown


def test_a_terminal_gets_progress_and_no_escapes_from_labels(run):
    rows = steps(["\x1b]0;title\x07", "plain"])
    edgefourier.pack(rows).save("odd.efp")
    rows.to_csv("odd.csv", index=False)
    shown = on_a_terminal("predict odd.efp odd.csv")
    assert b"predicting" in shown and rb"\x1b]0;title\x07" in shown and b"\x1b]0" not in shown


def test_output_survives_a_narrow_locale(run):
    rows = steps(["défaut", "正常"])
    edgefourier.pack(rows).save("odd.efp")
    rows.to_csv("odd.csv", index=False)
    narrow = {"env": os.environ | {"PYTHONIOENCODING": "ascii"}, "capture_output": True, "check": True}
    assert "正常," in subprocess.run([*COMMAND, "predict", "odd.efp", "odd.csv"], **narrow).stdout.decode()
    assert rb"d\xe9faut" in subprocess.run([*COMMAND, "inspect", "odd.efp"], **narrow).stdout
