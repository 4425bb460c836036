"""The commands and their flags.

A flag's destination is the Python API's keyword. A flag that is not given is not passed on, so the API's default holds.
"""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from typing import Any, NoReturn

from edgefourier import __version__
from edgefourier.cli.terminal import complain
from edgefourier.codegen import TARGETS
from edgefourier.emulation import CHIPS

_LOGS = "tables, serial captures or takes: files, folders or wildcards"


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(argument_default=SUPPRESS, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        complain("error", f"{message}; see {self.prog} --help")
        self.exit(2)


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="edgefourier",
        description="A classifier for microcontrollers whose world changes and changes back.",
        epilog="Start with: edgefourier demo",
    )
    parser.add_argument("--version", action="version", version=f"edgefourier {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for name, (summary, declarations) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        for declare in declarations:
            declare(command)
    return parser


def _model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file that pack wrote")


def _log(parser: ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", nargs="+", help=_LOGS)


def _json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", dest="as_json", help="print the result as JSON")


def _reading(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading the log").add_argument
    add("--label", metavar="COL", help="the column to predict (default: the model's, or else the last)")
    add("--label-from", choices=("file", "folder"), help="label each file's rows with its name, or its folder's")
    add("--pattern", help="how paths hold {label}, {group}, {take} and {sensor}, such as {label}/{take}/{sensor}.csv")
    add("--recording", metavar="COL", help="a column that changes where a take begins; not an input")
    add("--group", metavar="COL", help="the wearer, unit or site, held out whole in validation; not an input")
    add("--ignore", metavar="COL", action="append", help="leave a column out; repeats")
    add("--numeric", metavar="COL", action="append", help="read as numbers, and other text as missing; repeats")
    add("--categorical", metavar="COL", action="append", help="read as categories; repeats")
    add("--separator", metavar="CHAR", help="one character, or tab (default: whichever fits)")
    add("--decimal", metavar="MARK", help="the decimal mark, a point or a comma")
    add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add("--skip-lines", metavar="LINES", help="lines that are not data, such as 2,7-9")


def _schedule(parser: ArgumentParser, label_every: str) -> None:
    add = parser.add_argument_group("the labels that the device gets").add_argument
    add("--label-every", metavar="N", type=int, help=f"one label in N rows; 0 for none (default: {label_every})")
    add("--burst", metavar="N", type=int, help="they come N in a row, at the same mean rate (default: 1)")
    add("--delay", metavar="N", type=int, help="they come N rows late (default: 0)")
    add("--mistakes-only", action="store_true", help="they come only if the answer was wrong")


def _budgets(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", required=True, help="the model to write")
    add(
        "--max-bytes",
        metavar="N",
        type=int,
        help="the most that the whole file may take (default: the old model's, or 4096)",
    )
    add(
        "--max-ram",
        metavar="N",
        type=int,
        help="the most RAM that the device's state may take (default: the old model's, or 4096)",
    )


def _learner(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the learner").add_argument
    add("--method", choices=("ep", "ep-accuracy", "fct", "cbdt"), help="how concepts are pooled (default: ep)")
    add("--detector", choices=("seqdrift2", "adwin"), help="how drift is detected (default: seqdrift2)")
    add("--seed", metavar="N", type=int, help="the same log and seed give the same result (default: 0)")


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument("--save-log", metavar="FILE", help="only write the demo's log, as CSV")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--signals", action="store_true", help="start from the raw samples of an accelerometer")
    add("--events", action="store_true", help="fire once for each gesture of a wand")
    add("--normal", action="store_true", help="raise alarms, from a log of normal running alone")


def _record(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("port", metavar="PORT", help="such as /dev/ttyACM0 or COM3, or a URL that pyserial takes")
    add("-o", "--output", metavar="FILE", required=True, help="the CSV file to add to")
    add("--label", metavar="NAME", help="the class of these rows, added as a last column")
    add("--baud", metavar="N", type=int, help="the port's speed (default: 115200)")
    add("--seconds", metavar="N", type=float, help="stop after so long, if Ctrl-C does not come first")


def _predict(parser: ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", nargs="+", help=f"{_LOGS}; or - to answer each line of standard input")


def _teach(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--teach", metavar="LOG", action="append", help="first teach the device this log's rows; repeats"
    )


def _explain(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--row", metavar="N", type=int, required=True, help="which of predict's answers to explain, from 1")
    add("--against", metavar="CLASS", help="the class to compare the answer with (default: the runner-up)")


def _state(parser: ArgumentParser) -> None:
    parser.add_argument(
        "state", metavar="STATE", nargs="?", help="what a device saved: show that in place of the model"
    )


def _terms(parser: ArgumentParser) -> None:
    parser.add_argument("--all-terms", action="store_true", help="list every term, and not only the strongest")


def _pack(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("logs", metavar="LOG", nargs="+", help=_LOGS)
    add("--balance", action=BooleanOptionalAction, help="let each class count the same, however rare")
    add(
        "--steady-shares",
        action=BooleanOptionalAction,
        help="follow slow drift with no labels, by assuming that no class ever lasts; one that does is learnt away",
    )
    add("--normal", action="store_true", help="the log shows only normal running: raise an alarm at anything else")
    add("--like", metavar="OLD", help="keep that model's numbering, budgets and label rate, to replace it")
    add("--no-refine", action="store_false", dest="refine", help="pack the learner's own spectra")
    add = parser.add_argument_group("teaching the device").add_argument
    add("--teachable", action="store_true", help="let a device learn classes from examples")
    add("--spare-classes", metavar="N", type=int, help="leave room for N classes that exist only once taught")
    add("--false-alarms", metavar="SHARE", type=float, help="of ordinary rows, to call unfamiliar (default: 0.01)")
    add = parser.add_argument_group("raw samples").add_argument
    add(
        "--window",
        metavar="N",
        type=int,
        help="rows are samples: classify every N of them, by features that it chooses",
    )
    add("--hop", metavar="N", type=int, help="rows between windows (default: half of one; for events, an eighth)")
    add("--background", metavar="LABEL", help="the other classes are events: fire once for each; needs no --window")
    add(
        "--rate", metavar="HZ", type=float, help="samples a second, to name bands in Hz (default: from the log's clock)"
    )
    _schedule(parser, label_every="10, but with a window none is expected")
    add = parser.add_argument_group("many logs").add_argument
    add("--jobs", metavar="N", type=int, help="work in N local processes (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="work on the Dask cluster at this address")
    add("--skip-unreadable", action="store_true", help="go on without a log that cannot be read")


def _evaluate(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--healthy", metavar="LABEL", action="append", help="for --normal, a label that is no fault; repeats"
    )
    parser.add_argument("--report", metavar="FILE", help="also write a self-contained HTML page")
    parser.add_argument("--ask", action="store_true", help="the device chooses its labels, at the same rate at most")
    _schedule(parser, label_every="as in the model's forecast")


def _verify(parser: ArgumentParser) -> None:
    parser.add_argument("--chip", choices=CHIPS, help="compare the host with this emulated chip, and measure it")
    parser.add_argument("--compiled", action="store_true", help="check the model compiled to C, not its tables")
    parser.add_argument("--unfamiliar", action="store_true", help="build it as export --unfamiliar does")


def _export(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="DIR", dest="folder", required=True, help="the folder to write")
    add("--for", choices=TARGETS, dest="target", help="the kind of project (default: c)")
    add("--name", help="the prefix of the model's files and C names (default: model)")
    add("--keep-names", action="store_true", help="keep the names of inputs and categories in flash")
    add("--compiled", action="store_true", help="write the model as C code: faster, but not replaceable in the field")
    add("--unfamiliar", action="store_true", help="let C answers say that a row is unlike the log, and raise alarms")
    add("--rate", type=float, metavar="HZ", help="the log's readings a second, if the model does not hold it")


def _merge(parser: ArgumentParser) -> None:
    parser.add_argument("states", metavar="STATE", nargs="+", help="what a device that ran MODEL saved")


_COMMANDS = {
    "demo": ("run the whole job on a built-in stream, beside a frozen model", [_demo]),
    "record": ("save what a board prints on a serial port as a log", [_record]),
    "pack": ("learn the concepts in logs and write a model", [_budgets, _pack, _learner, _reading]),
    "predict": (
        "print each row's prediction as CSV, and feed back the labels there are",
        [_model, _predict, _teach, _reading],
    ),
    "explain": (
        "show the terms that decided one prediction",
        [_model, _log, _explain, _terms, _teach, _json, _reading],
    ),
    "evaluate": (
        "score a model on a labelled log, beside baselines",
        [_model, _log, _json, _evaluate, _teach, _reading],
    ),
    "inspect": ("show a model's inputs, concepts, terms and sizes, or a saved state", [_model, _state, _terms, _json]),
    "verify": ("check the C runtime bit for bit, on the host or a chip", [_model, _log, _json, _verify, _reading]),
    "export": ("write sources to drop into firmware", [_model, _export]),
    "merge": ("turn what devices learnt in the field into new concepts", [_model, _merge, _budgets]),
    "learn": ("run the host learner over a log, testing before training", [_log, _json, _learner, _reading]),
}
