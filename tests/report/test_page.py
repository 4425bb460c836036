import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from users import machine, machine_model, steps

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
    counts = machine_model().summary.flash["weights"], *result.confusion["ok"].values()
    assert {*(f"{share:.1%}" for share in shares), *(f"{count:,}" for count in counts)} <= set(page.texts)
    assert machine_model().summary.strongest[1][0].term in page.texts
    assert any("one label in 7, 3 rows late" in text for text in page.texts)
    assert not page.values("href") and not any("url(" in text for text in page.texts)
    plots = [base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")) for source in page.values("src")]
    assert len(plots) == 3
    by_rate = set(ElementTree.fromstring(plots[2]).itertext())
    rarer = edgefourier.evaluate(machine_model(), machine(seed=1), label_every=101, delay=3)
    assert {"1 in 7", f"{result.accuracy:.1%}", "1 in 101", f"{rarer.accuracy:.1%}"} <= by_rate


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
    rows.to_csv(log := folder / "<b>.csv", index=False)
    edgefourier.evaluate(edgefourier.pack(log), log, report=folder / "page.html")
    return folder / "page.html"


def test_users_text_stays_text(hostile_page):
    page = Page(hostile_page.read_text("utf-8"))
    assert "script" not in page.tags and not page.values("onerror")
    assert set(HOSTILE) <= set(page.texts) & set(page.values("title"))
    assert any("<script>" in text for text in page.texts) and any("<b>.csv" in text for text in page.texts)
