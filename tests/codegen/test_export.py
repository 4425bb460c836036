"""What an exported model says and does in C."""

import re
from dataclasses import replace

import pytest
from c.compilers import C99, CXX11, SANITIZERS, run
from models import random_model, random_signal_model, teachable

from edgefourier.codegen.bundles import export
from edgefourier.codegen.folders import write_files
from edgefourier.codegen.identifiers import distinct, words
from edgefourier.errors import EdgefourierError
from edgefourier.logs.schema import Input, Schema
from edgefourier.model import decode, encode, identity
from edgefourier.runtime import check

AWKWARD = (
    *("a b", "a_b", "A-B", "a_b_at_0", "at 7", "-1", "1", "", "<=50K", ">50K", "int", "__LINE__", "x" * 99, "x" * 98),
    *(
        "*/ evil(); /*",
        "/*/",
        "what??/",
        "???/\n",
        "ends in \\",
        "two\nlines\r",
        '"%s%n"',
        "@name@",
        "\u202e",
        "温度",
        "é",
    ),
)


@pytest.fixture
def execute(need, tmp_path):
    """Build a program with every source in tmp_path/src, and return what it prints."""
    need("cc", "c++")

    def call(program, language=C99, flags=(), status=0):
        sources = sorted((tmp_path / "src").glob("*.c"))
        run("cc", *language, *flags, f"-I{tmp_path}/src", program, *sources, "-o", tmp_path / "program")
        return run(tmp_path / "program", status=status, cwd=tmp_path).stdout

    return call


def exported_bytes(folder):
    [array] = re.findall(
        r"model_data\[MODEL_BYTES\] IN_FLASH = \{(.*?)\}", (folder / "src/model.efp.c").read_text(), re.S
    )
    return bytes.fromhex("".join(re.findall("0x(..)", array)))


@pytest.mark.parametrize("shape", [{"seed": 1}, {"seed": 2}, {"seed": 3, "terms": 1}, {"seed": 4, "inputs": 300}])
@pytest.mark.slow
def test_the_example_passes_its_self_test_and_names_classes(execute, tmp_path, shape):
    export(random_model(**shape), tmp_path)
    output = execute(tmp_path / "examples/model/main.c", flags=SANITIZERS)
    assert re.fullmatch(r"self-test passed\n(c\d, confidence \d+/255, concept \d\n){5}", output)


@pytest.mark.parametrize("target", ["c", "arduino"])
def test_the_example_as_it_stands_gives_no_label(tmp_path, target):
    [example] = (path for path in export(random_model(2), tmp_path, target) if path.name in ("main.c", "model.ino"))
    assert re.search(r"read_label\((void)?\)\n\{\n    return -1;\n\}", example.read_text())


@pytest.mark.parametrize("fault", ["(float)(int8_t)row[i]", "-row[i]", "row[(i + 1) % 4]"])
def test_the_self_test_fails_on_a_runtime_that_misreads_its_inputs(execute, tmp_path, fault):
    export(random_model(2), tmp_path)
    runtime = tmp_path / "src/edgefourier.c"
    runtime.write_text(
        f"#define edgef_feedback sound_feedback\n{runtime.read_text()}\n#undef edgef_feedback\n"
        "edgef_status edgef_feedback(edgef *ef, const float *row, size_t inputs, unsigned label, uint16_t age)\n"
        f"{{ float r[4]; for (int i = 0; i < 4; i++) r[i] = {fault};"
        "return sound_feedback(ef, r, inputs, label, age); }"
    )
    assert execute(tmp_path / "examples/model/main.c", ["-x", "c"], status=1) == "self-test failed\n"


def test_names_are_stripped_unless_kept_and_the_constants_are_exact(tmp_path):
    model = random_model(0)
    export(model, tmp_path / "kept", keep_names=True)
    export(model, tmp_path)
    assert exported_bytes(tmp_path / "kept") == encode(model)
    stripped = decode(exported_bytes(tmp_path))
    assert (stripped.schema.inputs[0].name, stripped.schema.classes) == ("", model.schema.classes)
    header, info = (tmp_path / "src/model.efp.h").read_text(), check(encode(model))
    constants = {
        name: int(value, 0) for name, value in re.findall(r"#define MODEL_(\w+) (?:UINT32_C\()?(0x\w+|\d+)", header)
    }
    assert constants == {
        "SCHEMA": model.fingerprint,
        "IDENTITY": identity(model),
        "INPUTS": 4,
        "CLASSES": len(model.schema.classes),
        "ALL_CLASSES": len(model.schema.classes),
        "CONCEPTS": model.concepts,
        "BYTES": len(exported_bytes(tmp_path)),
        "RAM_BYTES": info.ram_bytes,
        "SAVED_BYTES": info.saved_bytes,
    }


@pytest.mark.parametrize("language", [C99, CXX11], ids=["c99", "c++11"])
def test_any_text_gives_valid_c(execute, tmp_path, language):
    inputs = (*(Input(text, AWKWARD) for text in AWKWARD[:3]), Input("a", ("b at 0 1",)), *map(Input, AWKWARD))
    model = random_model(0, inputs=len(inputs), classes=len(AWKWARD))
    export(replace(model, schema=Schema(inputs, "*/", AWKWARD)), tmp_path, keep_names=True)
    assert execute(tmp_path / "examples/model/main.c", language).startswith("self-test passed")


def test_identifiers_read_as_their_texts_and_never_as_another():
    texts = "Load (kW)", "température", "-1", "1", "<=50K", ">50K", "温度", "a b", "a-b"
    assert distinct({str(at): words(text) for at, text in enumerate(texts)}) == [
        *("LOAD_KW", "TEMPERATURE", "MINUS_1", "1", "LE_50K", "GT_50K", "AT_6", "A_B_AT_7", "A_B_AT_8"),
    ]


def test_two_models_share_a_binary_with_c_and_cxx_callers(need, tmp_path):
    need("cc", "c++")
    schema = Schema((Input("load"), Input("site", ("gate", "north"))), "state", ("-1", "ok", "worn"))
    export(replace(random_model(0, inputs=2, classes=3), schema=schema), tmp_path, name="pump")
    export(random_model(2), tmp_path, name="signal")
    includes = '#include <signal.h>\n#include "pump.efp.h"\n#include "signal.efp.h"\nfloat row[4];\n'
    (tmp_path / "other.c").write_text(
        f"{includes}int other(void);\nint other(void) {{ signal_state state; return signal_self_test(&state, row); }}\n"
    )
    (tmp_path / "main.cpp").write_text(
        f'{includes.replace("float", "static float")}extern "C" int other();\n'
        'static_assert(PUMP_INPUT_SITE == 1 && PUMP_CATEGORY_SITE_NORTH == 1 && PUMP_CLASS_WORN == 2, "");\n'
        "int main() { pump_state state; return !(pump_self_test(&state, row) && other()); }\n"
    )
    run("cc", *C99, "-Isrc", "-c", "other.c", *(tmp_path / "src").glob("*.c"), cwd=tmp_path)
    run("c++", *tmp_path.glob("*.o"), *CXX11, "-Isrc", "main.cpp", cwd=tmp_path)
    run(tmp_path / "a.out")


def test_a_runtime_of_another_format_stops_the_build(need, tmp_path):
    need("cc")
    export(random_model(2), tmp_path)
    header = tmp_path / "src/edgefourier.h"
    header.write_text(re.sub(r"NEWEST_FORMAT \d+", "NEWEST_FORMAT 2", header.read_text()))
    assert "export the two together" in run("cc", "-c", "src/model.efp.c", cwd=tmp_path, status=1).stderr


def test_a_folder_s_switches_are_those_of_the_models_in_it(need, tmp_path):
    need("cc")

    def switched_on():
        return set(re.findall(r"#define EDGEF_(\w+) 1", (tmp_path / "src/edgefourier_config.h").read_text()))

    export(random_signal_model(0), tmp_path, name="fan", compiled=True)
    assert switched_on() == {"SIGNAL"}
    export(teachable(random_model(2)), tmp_path, name="pump")
    assert switched_on() == {"SIGNAL", "TABLES", "TEACH"}
    refusal = run("cc", "-DEDGEF_TEACH=0", "-c", "src/pump.efp.c", cwd=tmp_path, status=1).stderr
    assert "needs EDGEF_TEACH" in refusal
    (tmp_path / "src/fan.efp.c").unlink()
    export(random_model(2), tmp_path, name="pump")
    assert switched_on() == {"TABLES"}


def test_a_runtime_without_a_part_refuses_a_model_that_needs_it_and_runs_one_that_does_not(execute, tmp_path):
    model = random_model(2)
    export(model, tmp_path)
    updates = teachable(model), replace(model, skipped=((64, b"later"),))
    arrays = "".join(
        f"const uint8_t m{at}[] = {{{str(list(encode(each)))[1:-1]}}};\n" for at, each in enumerate(updates)
    )
    (tmp_path / "main.c").write_text(
        f'#include "model.efp.h"\n{arrays}static model_state s;\n'
        "#define LOAD(m) edgef_load(&s.ef, s.ram, sizeof s.ram, m, sizeof m, MODEL_SCHEMA)\n"
        "int main(void) { return LOAD(m0) != EDGEF_ERR_PART || LOAD(m1) != EDGEF_OK; }\n"
    )
    execute(tmp_path / "main.c")


def test_exporting_again_removes_the_runtime_s_files_that_are_no_more(tmp_path):
    write_files(tmp_path, {"src/edgefourier_ask.c": "old", "src/edgefourier_ask.h": "old", "src/fan.efp.c": "old"})
    (tmp_path / "src/edgefourier_ask.h").write_text("mine")
    export(random_model(2), tmp_path)
    assert not (tmp_path / "src/edgefourier_ask.c").exists()
    assert (tmp_path / "src/edgefourier_ask.h").exists() and (tmp_path / "src/fan.efp.c").exists()


@pytest.mark.parametrize(
    "name", ["", "Pump", "2nd", "a-b", "../up", "a__b", "a_", "edgef", "edgefourier", "x" * 33, "a\n"]
)
def test_a_name_that_c_cannot_take_is_refused(tmp_path, name):
    with pytest.raises(EdgefourierError, match="cannot name a model"):
        export(random_model(0), tmp_path / "out", name=name)
    assert not list(tmp_path.iterdir())
