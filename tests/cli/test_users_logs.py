"""Faults that users of similar tools report, and files as other programs write them."""

import json
import shlex
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from users import column, steps

from edgefourier.logs.captures.text import MAX_LINE
from edgefourier.logs.schema import MAX_CATEGORIES, MAX_CLASSES, MAX_INPUTS


def answers(run, train, later=None, flags=""):
    """Pack one frame, and predict another without its labels."""
    train.to_csv("train.csv", index=False)
    (train if later is None else later).assign(label="").to_csv("field.csv", index=False)
    run(f"pack train.csv -o new.efp --label-every 0 {flags}")
    return column(run("predict new.efp field.csv").out, "prediction")


@pytest.mark.parametrize(
    "labels", [["-1", "4", "90"], ["+5", "007", "-2.50", "1e3", "-", "+"], ['say "a, b"', "two\nlines", "a;b", "naïve"]]
)
def test_labels_come_back_as_written(run, labels):
    rows = steps(labels)
    assert answers(run, rows) == list(rows.label)


def test_a_label_that_a_spreadsheet_would_run_gets_an_apostrophe(run):
    rows = steps(["=1+1", "@SUM(A1)", "-1+cmd", "+A1"])
    assert answers(run, rows) == [f"'{label}" for label in rows.label]


def test_names_stay_text_in_the_terminal(run):
    rows = steps(["[bold]x[/]", "\x1b[2J:smile:"]).rename(columns={"level": "\x1b[31m[red]\u202e"})
    rows.to_csv("odd.csv", index=False)
    run("pack odd.csv -o odd.efp")
    for line in "inspect odd.efp", "evaluate odd.efp odd.csv":
        shown = run(line).out
        assert "[bold]x[/]" in shown and r"\x1b[2J:smile:" in shown and not {"\x1b", "\u202e"} & set(shown)
    assert "\x1b" not in run("predict odd.efp '\x1b[2J.csv'", status=2).err


def test_json_has_labels_as_text(run):
    steps([False, True]).to_csv("flags.csv", index=False)
    run("pack flags.csv -o flags.efp")
    assert json.loads(run("inspect flags.efp --json").out)["classes"] == ["False", "True"]
    assert list(json.loads(run("evaluate flags.efp flags.csv --json").out)["recall"]) == ["False", "True"]


def test_columns_in_another_order_and_case_give_the_same_answers(run):
    later = pd.read_csv("later.csv")
    later[["state", "hum", "site", "load"]].assign(extra=1).rename(columns=str.upper).to_csv("other.csv", index=False)
    assert run("predict model.efp other.csv").out == run("predict model.efp later.csv").out


def test_an_empty_and_a_constant_column_are_harmless(run):
    rows = steps(["a", "b"]).assign(empty=np.nan, constant=3.5, word="same")[
        ["empty", "constant", "word", "level", "label"]
    ]
    assert answers(run, rows) == list(rows.label)


def test_a_log_with_nothing_but_them_gives_the_majority(run):
    rows = pd.DataFrame({"empty": np.nan, "constant": 1, "label": ["a", "b", "b"] * 50})
    assert set(answers(run, rows)) == {"b"}


def test_missing_and_unseen_categories_are_not_category_0(run):
    modes = np.random.default_rng(0).choice(["alarm", "idle", "run", "warm", ""], 1000)
    rows = pd.DataFrame({"mode": modes, "unit": 1, "label": np.where(modes == "alarm", "stop", "go")})
    later = pd.DataFrame({"mode": ["alarm", "", "?", "unseen", "idle"], "unit": 1})
    assert answers(run, rows, later) == ["stop", "go", "go", "go", "go"]


def wide(inputs):
    x = np.random.default_rng(0).integers(0, 2, (40, inputs))
    return pd.DataFrame(np.column_stack([x, x[:, -1]]), columns=[*(f"s{at}" for at in range(inputs)), "label"])


def many_classes(classes):
    return steps([f"c{number}" for number in range(classes)], 2 * classes)


def many_categories(categories):
    sites = np.arange(2 * categories) % categories
    return pd.DataFrame({"site": [f"s{site}" for site in sites], "odd": sites % 2, "label": sites % 2})


def long_line(characters):
    """The first row, with its line end, has that many characters."""
    return pd.DataFrame({"level": [" " * (characters - 4) + "1", "2", "1", "2"], "label": list("abab")})


@pytest.mark.parametrize(
    ("make", "limit"),
    [(wide, MAX_INPUTS), (many_classes, MAX_CLASSES), (many_categories, MAX_CATEGORIES), (long_line, MAX_LINE)],
)
@pytest.mark.slow
def test_each_limit_and_one_more(run, refused, make, limit):
    make(limit + 1).to_csv("over.csv", index=False)
    assert f"{limit:,}" in refused("pack over.csv -o new.efp")
    rows = make(limit)
    flags = "--no-refine" if make is wide else "--max-bytes 12000 --max-ram 12000"
    assert len(answers(run, rows, flags=flags)) == len(rows)


# What each of the public files gives: its rows of data, or the cause for which it is refused.
ROWS = {
    "liac_issue69": 4,
    "mulan_medical-train": 333,
    "mulan_sparseDataSet-test": 61,
    "scipy_missing": 3,
    "scipy_quoted_nominal": 6,
    "scipy_quoted_nominal_spaces": 6,
    "scipy_test5": 3,
    "weka_breast-cancer": 286,
    "weka_iris": 150,
    "weka_labor": 57,
    "weka_vote": 435,
    "weka_weather.nominal": 14,
    "weka_weather.numeric": 14,
    "escaped_quotes": 2,
    "quotes_and_newlines": 2,
    "utf8": 2,
    "elecNormNew": 45_312,
    "occupancy_datatest": 2665,
    "powersupply": 29_928,
}
CAUSES = {
    "looks like a continuous number": {"moa_small_classification", "weka_cpu.with.vendor"},
    "looks like a timestamp": {"scipy_test7", "weka_airline"},
    "has no rows of data": {"scipy_nodata"},
    "has no input left": {"weka_ReutersCorn-test"},
    "has only one class": {"comma_in_quotes", "empty", "empty_crlf", "json", "simple", "simple_crlf"},
    "line 3": {"newlines", "newlines_crlf"},
}


def public_logs(shared):
    return {
        path.stem: path
        for folder in ("arff", "logs", "csv-spectrum/csvs")
        for path in (shared / "files" / folder).iterdir()
    }


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.slow
def test_a_public_log_is_packed_and_predicted(run, shared, name):
    path = shlex.quote(str(public_logs(shared)[name]))
    run(f"pack {path} -o new.efp {'--no-refine' * (ROWS[name] > 300)}")
    assert len(column(run(f"predict new.efp {path}").out, "prediction")) == ROWS[name]


def test_each_other_public_file_gets_one_message(refused, shared):
    logs = public_logs(shared)
    assert set(logs) == set(ROWS).union(*CAUSES.values())
    for cause, names in CAUSES.items():
        assert all(cause in refused(f"pack {shlex.quote(str(logs[name]))} -o new.efp") for name in names)
    for path in (shared / "files").rglob("*.json"):
        assert "save the log as CSV" in refused(f"pack {shlex.quote(str(path))} -o new.efp")


def test_pack_opens_with_what_it_took_a_file_for_each_class_to_be(run):
    Path("takes").mkdir()
    for label, rows in steps(["rest", "wave"], 200).groupby("label"):
        Path(f"takes/{label}_1.txt").write_text("Booting...\n" + rows[["level"]].to_csv(index=False))
    assert run("pack takes -o new.efp --label-from file").out.splitlines()[:5] == [
        "Read 200 rows from 2 logs.",
        "  1 input: 'level'",
        "  2 classes from each file's name: 'rest' (100 in 1 take), 'wave' (100 in 1 take)",
        "  Left out: 2 lines above the table",
        "",
    ]
    assert json.loads(run("evaluate new.efp takes/wave_1.txt --label-from file --json").out)["accuracy"] == 1


def test_the_same_warning_about_many_files_is_cut_short(run):
    Path("takes").mkdir()
    for take in range(30):
        Path(f"takes/a_{take}.csv").write_text("1,2,a\n3,5,a\n")
    said = run("pack takes -o new.efp", status=2).err
    assert said.count("has no header") == 21 and said.count("more like this are not shown") == 1


def test_accents_match_however_they_are_encoded(run):
    rows = steps(["été", "hiver"]).rename(columns={"level": "débit"})
    rows.to_csv("composed.csv", index=False)
    Path("apart.csv").write_text(unicodedata.normalize("NFD", rows.to_csv(index=False)), "utf-8")
    run("pack composed.csv -o new.efp")
    assert run("evaluate new.efp apart.csv") == run("evaluate new.efp composed.csv")
    steps(["été", unicodedata.normalize("NFD", "été"), "hiver"]).to_csv("both.csv", index=False)
    said = run("pack both.csv -o new.efp")
    assert "2 classes" in said.out and "unlabelled" not in said.out and not said.err


def test_a_renamed_category_is_not_passed_over_in_silence(run):
    rows = steps(["a", "b"]).assign(level=lambda rows: np.where(rows.label == "a", "low", "high"))
    answers(run, rows)
    rows.replace("low", "lo").to_csv("renamed.csv", index=False)
    assert run("predict new.efp renamed.csv").err.count("no category 'lo' in 'level'") == 1


@pytest.mark.parametrize("number", ["1,410.89", "1.410,89", "1\N{NO-BREAK SPACE}410,89"])
def test_grouped_thousands_are_named_as_the_cause(refused, number):
    Path("grouped.csv").write_text(f'load,site,hum\n"{number}",gate,50\n', "utf-8")
    assert "thousands grouped" in refused("predict model.efp grouped.csv")
