import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from users import machine, machine_model, pose_model, shaker, shaker_model, steps, wearers

import edgefourier

HOSTILE = ['"><script>document.title="run"</script>', "$\\frac{$", "=1+1", "<img src=x onerror=alert(1)>&amp;"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text)

    def values(self, name):
        return [value for key, value in self.attributes if key == name]


def report(tmp_path, model, rows, **options):
    result = edgefourier.evaluate(model, rows, report=tmp_path / "page.html", **options)
    return result, Page((tmp_path / "page.html").read_text("utf-8"))


def test_the_page_holds_the_figures_and_needs_no_other_file(tmp_path):
    result, page = report(tmp_path, machine_model(), machine(seed=1), label_every=7, delay=3)
    shares = result.accuracy, result.frozen, result.last_label, result.majority, *result.recall.values()
    shares += tuple(result.precision.values())
    counts = machine_model().summary.flash["weights"], *result.confusion["ok"].values()
    assert {*(f"{share:.1%}" for share in shares), *(f"{count:,}" for count in counts)} <= set(page.texts)
    assert machine_model().summary.strongest[1][0].term in page.texts
    assert any("one label in 7, 3 rows late" in text for text in page.texts)
    assert not page.values("href") and not any("url(" in text for text in page.texts)
    plots = [base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")) for source in page.values("src")]
    assert len(plots) == 3
    by_rate = set(ElementTree.fromstring(plots[1]).itertext())
    rarer = edgefourier.evaluate(machine_model(), machine(seed=1), label_every=101, delay=3)
    assert {"1 in 7", f"{result.accuracy:.1%}", "1 in 101", f"{rarer.accuracy:.1%}"} <= by_rate


def test_the_timeline_shows_where_a_class_was_true_and_where_it_was_answered_wrongly(tmp_path):
    rows = steps(["a", "b"], 512).sort_values("label", ignore_index=True)
    rows.loc[:63, "level"] = rows.level.max()
    _, page = report(tmp_path, edgefourier.pack(steps(["a", "b"])), rows, label_every=0)
    kinds = [kind for kind in page.values("class") if kind in ("truth", "unjudged", "wrong", "right")][3:]
    shapes = [re.findall(r"V(-?\d+)H(\d+)", path) for path in page.values("d")]
    drawn = [(kind, shape) for kind, shape in zip(kinds, shapes, strict=True) if kind != "unjudged"]
    assert drawn == [
        ("truth", [("-20", "256"), ("0", "512")]),
        ("wrong", [("0", "64"), ("20", "256"), ("0", "512")]),
        ("right", [("0", "64"), ("20", "256"), ("0", "512")]),
        ("truth", [("0", "256"), ("-20", "512")]),
        ("wrong", [("20", "64"), ("0", "256"), ("20", "512")]),  # The right answers are drawn over it.
        ("right", [("0", "256"), ("20", "512")]),
    ]


def test_a_teachable_model_is_reported_by_group_worst_first(tmp_path):
    result, page = report(tmp_path, pose_model(), wearers(range(20, 24)), group="wearer", label_every=0)
    worst = sorted(result.groups, key=lambda name: result.groups[name].accuracy)
    after = page.texts[page.texts.index("Groups") :]
    assert [text for text in after if text in result.groups][:4] == worst and "teaching" in page.texts
    assert {f"{own.accuracy:.1%}" for own in result.groups.values()} <= set(after)


def test_a_signals_page_counts_windows_and_names_each_classs_features(tmp_path):
    result, page = report(tmp_path, shaker_model(), shaker(seed=1), recording="take")
    after = page.texts[page.texts.index("What tells each class apart") :]
    assert "ax" in after[after.index("hum") + 1] and "az" in after[after.index("knock") + 1]
    assert any(f"{result.rows} labelled windows" in text for text in page.texts)


def test_a_page_opens_with_time_if_the_device_adapted_and_else_with_the_classes(tmp_path):
    _, adapted = report(tmp_path, machine_model(), machine(seed=1))
    assert adapted.texts.index("Timeline") < adapted.texts.index("Classes") and "frozen model" in adapted.texts
    _, fixed = report(tmp_path, edgefourier.pack(steps(["a", "b"]), label_every=0), steps(["a", "b"], seed=1))
    assert fixed.texts.index("Classes") < fixed.texts.index("Timeline")
    assert not {"frozen model", "last label", "Accuracy over time", "Accuracy by label rate"} & set(fixed.texts)


@pytest.mark.parametrize("rows", [1, 30])
def test_a_very_short_log_has_a_page_too(tmp_path, rows):
    result, page = report(tmp_path, machine_model(), machine(rows))
    assert f"{result.accuracy:.1%}" in page.texts


def test_forty_classes_each_have_their_cells(tmp_path):
    rows = steps([f"class {number}" for number in range(40)], 400)
    result, page = report(tmp_path, edgefourier.pack(rows), rows)
    cells = {f"{truth} as {answer}: {n}" for truth, row in result.confusion.items() for answer, n in row.items() if n}
    assert cells | set(result.recall) == set(page.values("title"))


@pytest.fixture(scope="module")
def hostile_page(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("hostile"), steps(HOSTILE)
    rows.columns = ["<script>", "</title><script>alert(1)</script>"]
    rows.insert(0, "unit", "<script>unit</script>")
    rows.to_csv(log := folder / "<b>.csv", index=False)
    edgefourier.evaluate(edgefourier.pack(log, ignore="unit"), log, group="unit", report=folder / "page.html")
    return folder / "page.html"


@pytest.mark.posix  # Windows allows no such name for a file
def test_users_text_stays_text(hostile_page):
    page = Page(hostile_page.read_text("utf-8"))
    assert "script" not in page.tags and not page.values("onerror")
    assert set(HOSTILE) <= set(page.texts) & set(page.values("title"))
    assert "<script>unit</script>" in page.texts
    assert any("<script>" in text for text in page.texts) and any("<b>.csv" in text for text in page.texts)
