import pickle
from functools import reduce

import numpy as np
import pytest

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs import ReadOptions, Table, infer_schema, merge_surveys, read_log, survey
from edgefourier.logs.schema import MAX_CATEGORIES, MAX_CLASSES, MAX_INPUTS, Input, Schema

pytestmark = pytest.mark.filterwarnings("error")

ROWS = np.arange(60)
NOISE = np.random.default_rng(0).random(60)


def table(**columns):
    return Table([dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)])


def schema_with(name, values, **options):
    return read_log(
        table(**{name: values}, v=np.resize(NOISE, len(values)), y=np.arange(len(values)) % 2), ReadOptions(**options)
    ).schema


def classes_of(labels, **options):
    return read_log(Table(np.zeros((len(labels), 1)), labels), ReadOptions(**options)).schema.classes


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("n", ROWS + 140, "row id"),
        ("sampleId", ROWS * 3, "row id"),
        ("time_s", ROWS / 50, "timestamp"),
        ("millis", ROWS % 40 * 20, "timestamp"),
        ("stamp", 1.7e9 + ROWS * 60, "timestamp"),
        ("time", 1.7e9 + ROWS // 4, "timestamp"),
        ("uuid", [f"a{row:x}f" for row in ROWS], "id or free text"),
        *(
            ("when", [text] * 60, "timestamp")
            for text in [
                "2024-01-31T10:00:00Z",
                "31/01/2024 10:00",
                "1/31/24",
                "31.01.2024",
                "31 Jan 2024",
                "Wed Jan 31 10:00:00 2024",
                "20240131_100000",
                "10:00:00.250",
            ]
        ),
    ],
)
def test_timestamps_and_ids_are_left_out_with_a_note(name, values, kind):
    with pytest.warns(EdgefourierWarning, match=f"'{name}'.*{kind}"):
        assert schema_with(name, values).inputs == (Input("v"),)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("wear", np.cumsum(NOISE)),
        ("odometer", ROWS * 7),
        ("date", ROWS // 4 / 15),
        ("rise_time", NOISE),
        ("hour", ROWS % 24),
        ("sensor_id", ROWS % 4),
        ("constant", [5] * 60),
        ("empty", [None] * 60),
    ],
)
def test_measurements_stay_even_if_they_only_rise_or_never_move(name, values):
    assert schema_with(name, values).inputs == (Input(name), Input("v"))


def test_the_user_can_force_a_kind():
    assert schema_with("id", ROWS, numeric=("id",)).inputs[0] == Input("id")
    assert schema_with("gear", ["10", "02", "R"], categorical=("gear",)).inputs[0].categories == ("02", "10", "R")


@pytest.mark.parametrize(
    ("values", "categories"),
    [
        (["off", "eco", "off", 10, 2], ("2", "10", "eco", "off")),
        (["5G", "4G", "none"], ("4G", "5G", "none")),
        (["1.2.3", "1.10.0"], ("1.10.0", "1.2.3")),
        (["10-19", "20-29"], ("10-19", "20-29")),
    ],
)
def test_codes_that_contain_digits_are_categories(values, categories):
    assert schema_with("mode", values).inputs[0].categories == categories


@pytest.mark.parametrize(
    "values", [["1.5 V", "2.5 V"], [f"{row}%" for row in ROWS], ["1,200", "3,400"], ["ERR"] * 70 + list(NOISE)]
)
def test_numbers_in_disguise_are_not_categories(values):
    with pytest.raises(EdgefourierError, match=r"row 1: .* in column 'c' is not a plain number"):
        schema_with("c", values)


def test_classes_keep_their_spelling_and_sort_by_value():
    assert classes_of(["b", "90", "007", "=1+1", "-1", "90.0", None]) == ("-1", "007", "90", "=1+1", "b")
    assert classes_of([0.5, 1.5, 2.5] * 3) == ("0.5", "1.5", "2.5")


@pytest.mark.parametrize("labels", [("OK", "ok"), ("fan  on", "fan on"), ("007", "7")])
def test_labels_that_look_alike_stay_apart_with_a_warning(labels):
    with pytest.warns(EdgefourierWarning, match="differ only"):
        assert classes_of(labels) == labels


@pytest.mark.parametrize("slip", ["Süd", "süd.", "\uff53üd", "su\u0308d"])
def test_a_slip_in_typing_a_category_is_that_category(slip):
    with pytest.warns(EdgefourierWarning, match=f"'site' holds '{slip}' in a few rows"):
        log = read_log(table(site=["gate", "süd"] * 10 + [slip], y=ROWS[:21] % 2))
    [block] = log.blocks()
    assert log.schema.inputs == (Input("site", ("gate", "süd")),) and block.x[:, 0].tolist() == [0, 1] * 10 + [1]


def test_categories_that_look_alike_stay_apart_with_a_warning():
    with pytest.warns(EdgefourierWarning, match="'ON', 'on' differ only"):
        assert schema_with("fan", ["on", "ON", "off"] * 20).inputs[0].categories == ("ON", "off", "on")


@pytest.mark.parametrize("number", ["1,398", "1 398", "1\xa0398", "1'398", "1,398,000", "1.398.000", "1.398,5"])
def test_grouped_thousands_are_named_as_the_cause(number):
    with pytest.raises(EdgefourierError, match="thousands grouped"):
        schema_with("rpm", ["962", "832", number])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([None, "?"], "no labels"),
        (["a", "a", None], "only one class, 'a'"),
        (["1", "1.0"], "only one class"),
        (NOISE, "continuous number"),
        (ROWS * 3, "continuous number"),
        (["2024-01-01", "2024-01-02"], "timestamp"),
    ],
)
def test_labels_that_cannot_be_learnt_are_refused(labels, message):
    with pytest.raises(EdgefourierError, match=f"column 'label' .*{message}.*--label"):
        classes_of(labels)


def test_numbers_can_be_declared_classes():
    assert len(classes_of(NOISE, categorical=("label",))) == 60


@pytest.mark.parametrize("option", ["label", "ignore", "numeric", "categorical"])
def test_a_wrong_column_name_gets_the_near_one(option):
    with pytest.raises(EdgefourierError, match=f"'presure' for --{option}; did you mean 'Pressure'"):
        schema_with("Pressure", NOISE, **{option: "presure" if option == "label" else ("presure",)})


def test_the_label_is_the_last_column_not_ignored_unless_named():
    source = table(a=["p", "q"], b=[1, 2], c=["r", "s"])
    assert read_log(source, ReadOptions(ignore=("C",))).schema == Schema((Input("a", ("p", "q")),), "b", ("1", "2"))
    assert read_log(source, ReadOptions(label=" A ")).schema.label == "a"


@pytest.mark.parametrize(
    ("limit", "count"),
    [
        (MAX_CLASSES, lambda n: len(classes_of(list(range(n)) * 2))),
        (MAX_CATEGORIES, lambda n: len(schema_with("c", [f"c{i}" for i in range(n)] * 2).inputs[0].categories)),
        (MAX_INPUTS, lambda n: len(read_log(Table(np.zeros((2, n)), [0, 1])).schema.inputs)),
    ],
)
def test_each_limit_is_reached_and_one_more_is_refused(limit, count):
    assert count(limit) == limit
    with pytest.raises(EdgefourierError, match=f"limit (of|is) {limit:,}"):
        count(limit + 1)


def test_a_survey_does_not_grow_with_the_rows():
    def size(rows):
        data = np.array([[f"id{row:06}", row / 7] for row in range(rows)])
        return len(pickle.dumps(survey(Table(data, np.arange(rows) % 2))))

    assert size(20000) < 1.01 * size(2000)


def test_a_fleet_folds_into_one_schema():
    options = ReadOptions(label="y", ignore=("debug",))
    logs = [
        table(v=[1.5], mode=[2], y=["1"]),
        table(Y=["0", "1.0"], MODE=["off", "eco"], V=[None, None], debug=["a", 1]),
        table(v=[2, 3], mode=["off", None], y=[None, None]),
    ]
    fleet = reduce(merge_surveys, (survey(log, options) for log in logs))
    assert fleet.rows == 5
    assert infer_schema(fleet, options) == Schema((Input("v"), Input("mode", ("2", "eco", "off"))), "y", ("0", "1"))


@pytest.mark.parametrize(
    ("text", "message"),
    [("v,y\n1,a\n", "lacks 'w'"), ("v,w,u,y\n1,2,3,a\n", "adds 'u'"), ("y,v,w\na,1,2\n", "labels in column 'w'")],
)
def test_the_log_that_does_not_fit_is_named(tmp_path, text, message):
    (tmp_path / "odd.csv").write_text(text)
    with pytest.raises(EdgefourierError, match=rf"odd\.csv .*{message}"):
        merge_surveys(survey(table(v=[1], w=[2], y=["a"])), survey(tmp_path / "odd.csv"))


@pytest.mark.parametrize("form", ["{:#x}", "T={}.5", "rpm:{}", "b'{}'"])
def test_numbers_in_a_wrapping_are_not_taken_for_categories(form):
    values = [form.format(500 + row % 30) for row in ROWS]
    with pytest.raises(EdgefourierError, match=r"'adc' is not a plain number.*--categorical"):
        schema_with("adc", values)
    assert len(schema_with("adc", values, categorical=("adc",)).inputs[0].categories) == 30


def test_a_few_hexadecimal_codes_are_categories():
    assert schema_with("status", ["0x01", "0x1F"] * 30).inputs[0].categories == ("0x01", "0x1F")
