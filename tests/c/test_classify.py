"""The example program answers as Python's reader and runtime do."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from c.compilers import build, run
from models import random_model, random_rows, random_signal_model

from edgefourier.logs import MemoryLog, open_log, write_csv
from edgefourier.logs.schema import Block, Input, Schema, concatenate
from edgefourier.model import Factor, Kind, encode
from edgefourier.model.terms import positions
from edgefourier.runtime import Runtime

INPUTS = Input("Load"), Input("site", ("north", 'the "gate", east', "7")), Input("température"), Input("")
SCHEMA = Schema(INPUTS, "state", ("-1", "90", 'worn, "badly"', "=1+1"))
BASE = random_model(2, inputs=3, classes=4, terms=16)
SITES = [Factor(Kind.EQUALS, 1, int(position)) for position in positions(np.float32([0, 1, 2]))]
MODEL = replace(BASE, schema=SCHEMA, terms=(*SITES, *BASE.terms[3:]))
HEADER = "Load,site,température,state\n"


@pytest.fixture(scope="module")
def program(need, root, tmp_path_factory):
    need("cc")
    return build(tmp_path_factory.mktemp("classify") / "classify", root / "c_src" / "examples" / "classify.c")


@pytest.fixture
def classify(program, tmp_path):
    def call(text, model=MODEL, status=0):
        (tmp_path / "model.efp").write_bytes(model if isinstance(model, bytes) else encode(model))
        (tmp_path / "log.csv").write_bytes(text.encode())
        return run(program, "model.efp", "log.csv", status=status, cwd=tmp_path)

    return call


def rows(done):
    return list(csv.reader(io.StringIO(done.stdout)))


def answers(model, block):
    table = Runtime(encode(model)).replay(block.x, block.y).table.tolist()
    lines = [[model.schema.classes[label], f"{level / 255:.3f}", str(concept)] for label, level, concept in table]
    return [["prediction", "confidence", "concept"], *lines]


def as_text(schema, block, folder):
    write_csv(MemoryLog(schema, block), folder / "written.csv")
    return (folder / "written.csv").read_text("utf-8")


def test_a_log_with_categories_gaps_and_labels_gets_the_runtime_s_answers(classify, tmp_path):
    random, x = np.random.default_rng(0), random_rows(0, 500, 4)
    x[:, 1] = random.choice([0, 1, 2, np.nan], 500)
    block = Block(x, random.integers(-1, 4, 500, np.int32))
    assert rows(classify(as_text(SCHEMA, block, tmp_path))) == answers(MODEL, block)
    assert {line[0] for line in answers(MODEL, block)[1:]} == set(SCHEMA.classes)


def test_each_cut_and_its_neighbours_fall_on_the_same_side_as_text(classify, tmp_path):
    model = random_model(4, inputs=1, terms=60)
    cuts = np.float32([term.input_at(term.origin) for term in model.terms if getattr(term, "kind", 0) == Kind.ABOVE])
    x = np.concatenate([cuts, np.nextafter(cuts, -np.inf), np.nextafter(cuts, np.inf), np.float32([0.0, -0.0])])
    block = Block(x[:, None], np.zeros(len(x), np.int32))
    assert rows(classify(as_text(model.schema, block, tmp_path), model)) == answers(model, block)


@pytest.mark.parametrize(
    "text",
    [
        "STATE,extra,température,SITE,load\n90,a,1,north,2\n-1,b,-3,7,0.5\n,c,2,north,1\n",
        '\ufeff"Load",site,température,state\r\n 2 , north ,1,90\r\n\r\n,,,\r\n0.5,7.0,-3,-1.0\r\n1,north,2,?',
        "Load,site,température\n?,unseen,NaN\nNA,,n/a\n1e40,null,-inf\n",
    ],
    ids=["order and case", "untidy", "missing"],
)
@pytest.mark.filterwarnings("ignore:.*has no category")
def test_it_reads_a_log_as_python_does(classify, tmp_path, text):
    done = classify(text)
    assert rows(done) == answers(MODEL, concatenate(list(open_log(tmp_path / "log.csv", SCHEMA).blocks())))


def test_a_stripped_model_takes_columns_in_order(classify, tmp_path):
    block = Block(random_rows(1, 50, 3), np.arange(50, dtype=np.int32) % 4)
    assert rows(classify(as_text(BASE.schema, block, tmp_path), BASE.stripped())) == answers(BASE, block)
    assert "names no inputs" in classify("a,b\n1,2\n", BASE.stripped(), status=2).stderr
    assert "add a header" in classify("1,2,3\n4,5,6\n", BASE.stripped(), status=2).stderr


def test_an_unknown_label_warns_once_and_teaches_nothing(classify):
    done = classify(HEADER + 3 * "1,north,2,new\n")
    assert done.stderr.count("'new' is not a class") == 1
    assert done.stdout == classify(HEADER + 3 * "1,north,2,\n").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "log.csv is empty"),
        ("Load,site\n", "no column 'température'"),
        (HEADER.replace(",", ";"), "separated by commas"),
        ("Load," + HEADER, "two columns named 'Load'"),
        (HEADER + "1,north,2,90\n1,north\n", "line 3: 2 cells, where the header has 4"),
        (HEADER + "12 V,north,2,90\n", "line 2, column 1: '12 V' is not a number"),
        (HEADER + "0x10,north,2,90\n", "'0x10' is not a number"),
        (HEADER + '1,"north,2,90\n', "a quote is never closed"),
        (HEADER + "1\0", "not a line of UTF-8 text"),
        pytest.param(HEADER + "1" * 2**20, "too long", id="long"),
        pytest.param("," * 2**15, "more than 32768 cells", id="wide"),
    ],
)
def test_a_faulty_log_gets_a_message(classify, text, message):
    assert message in classify(text, status=2).stderr


def test_a_faulty_model_gets_a_message(classify, program):
    data = encode(MODEL)
    assert "damaged" in classify(HEADER, data[:-1], status=2).stderr
    assert "not an edgefourier model" in classify(HEADER, HEADER.encode(), status=2).stderr
    assert "build a newer one" in classify(HEADER, data[:5] + b"\x7f" + data[6:], status=2).stderr
    assert "takes raw samples" in classify(HEADER, random_signal_model(0), status=2).stderr
    assert "cannot open absent.efp" in run(program, "absent.efp", status=2).stderr
