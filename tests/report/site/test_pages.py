import json
import re
from html.parser import HTMLParser
from itertools import combinations
from xml.etree import ElementTree

import altair
import pytest

import engine
from engine.report.site.charts import labels
from engine.report.site.decision_page import SECTIONS, decision_files
from engine.report.site.view import PALETTE
from tests.cli.running import write
from tests.log import projects
from tests.report.site import samples


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, tag, attribute):
        return [found.get(attribute) for name, found in self.elements if name == tag]


def files_of(folder, policy, results):
    write(folder / "r.csv", results)
    return decision_files(engine.decide(write(folder / "p.yaml", policy)))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return files_of(tmp_path_factory.mktemp("full"), samples.policy_text(), samples.results_text())


def drawn_texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def rows_of(files, chart):
    return [row for rows in json.loads(files[f"charts/{chart}.vl.json"])["datasets"].values() for row in rows]


def test_full_data_fills_every_section_and_shows_every_chart(files):
    page = Page(files["index.md"])
    assert page.values("h2", "id") == [name for name in SECTIONS if name != "routing"]  # which must be asked for
    assert set(page.values("img", "src")) == {name for name in files if name.endswith(".svg")}
    assert {name.removeprefix("charts/").removesuffix(".svg") for name in page.values("img", "src")} >= {
        "checks", "success-rate", "cost-per-success", "cost-by-component", "frontier", "frontier-pairs", "radar",
        "trials", "tails", "success-by-slice-1", "frontier-by-slice-1", "by-day", "by-hour",
    }  # fmt: skip


def test_drawing_again_gives_the_same_bytes(files, tmp_path):
    assert files_of(tmp_path, samples.policy_text(), samples.results_text()) == files


def test_a_section_that_the_data_cannot_fill_is_left_out(tmp_path):
    text = files_of(tmp_path, projects.POLICY, "candidate,task,passed\nA,1,true\n")["index.md"]
    page = Page(text)
    assert set(page.values("h2", "id")) - {"advice"} == {"checks", "matrix", "scorecard", "provenance"}
    assert ">None<" not in text


def test_users_text_stays_text(files):
    page = Page(files["index.md"])
    assert page.values("script", "src") == ["../../assets/engine.js", "charts.js", "../latest.js"]
    assert not [name for _, found in page.elements for name in found if name.startswith("on")]
    assert all(text in page.text for text in (samples.TITLE, samples.IMAGE, samples.MARKDOWN[:-1], "One paragraph."))
    front_matter, body = files["index.md"].split("---\n\n")
    assert "<" not in front_matter and not re.search(r"\n\n|\{\{|--8<--|\]\(|[\x00-\x09]", body)


def test_free_text_is_published_only_on_request(files):
    assert "# Two" in files["index.md"]
    assert not [name for name, text in files.items() if samples.SECRET in text]


def test_every_spec_is_valid_vega_lite_with_tooltips(files):
    for name, text in files.items():
        if name.endswith(".vl.json"):
            spec = json.loads(text)
            (altair.ConcatChart if "concat" in spec else altair.LayerChart).validate(spec)
            assert '"tooltip"' in text, name


def test_awkward_names_are_drawn_and_axes_say_what_is_better(files):
    for chart in ("success-rate", "cost-by-component", "frontier", "radar", "trials", "success-by-slice-1", "by-day"):
        assert {samples.SCRIPT, "constructor"} <= set(drawn_texts(files[f"charts/{chart}.svg"])), chart
    assert 'Cost per success (\\"<b>) · lower is better, log scale' in drawn_texts(files["charts/frontier.svg"])
    assert not [name for name, text in files.items() if name.endswith(".svg") and re.search("NaN|undefined", text)]


def test_a_candidate_keeps_its_colour(files):
    for chart in ("success-rate", "cost-per-success", "frontier", "frontier-by-slice-1", "radar", "tails", "by-hour"):
        rows = [row for row in rows_of(files, chart) if "colour" in row and "tip" in row]
        assert {row["colour"] for row in rows if row["tip"].startswith("constructor\n")} == {PALETTE[1]}, chart


def test_a_check_is_drawn_on_the_side_of_its_threshold_that_its_status_says(tmp_path):
    gates = "  fails: {metric: success_rate, at_least: 99%}\n  open: {metric: success_rate, at_least: 93%}\n"
    gates += "  few: {metric: failures, at_most: 9}\n"
    results = projects.results(path=tmp_path / "r.csv").read_text()
    rows = {row.get("name"): row for row in rows_of(files_of(tmp_path, projects.POLICY + gates, results), "checks")}
    sides = {name: [rows[name][end] * rows[name]["good"] > 0 for end in ("low", "value")] for name in rows if name}
    assert sides == {"good-enough": [True, True], "few": [True, True], "open": [False, True], "fails": [False, False]}


def test_a_crowd_with_many_slices_stays_under_a_megabyte(tmp_path):
    names = [f"a-laboratory/a-model-with-a-long-name-{number:02}-2026-03-01" for number in range(70)]
    policy = samples.policy_text(
        decide={"choose_by": "cps"}, candidates=None, replacement=None, slices=["kind", "task", "trial"]
    )
    results = samples.results_text(names, tasks=40, kinds=[f"kind {number}" for number in range(20)])
    files = files_of(tmp_path, policy, results)
    assert len(files["index.md"].encode()) + len(files["charts.js"].encode()) < 1_000_000
    assert len({row["name"] for row in rows_of(files, "success-rate") if "name" in row}) == len(names)


def test_labels_cover_neither_each_other_nor_a_dot():
    dots = [labels.Dot(300 + 7 * step, 200 - 5 * step, f"candidate {step}", True) for step in range(8)]
    plot = labels.Box(0, 0, 700, 400)
    boxes = [label.box for label in labels.place(dots, plot)]
    assert len(boxes) == len(dots) and all(map(plot.holds, boxes))
    assert not any(one.meets(other) for one, other in combinations(boxes, 2))
    assert not any(box.meets(labels.Box.at(dot.x, dot.y, 4)) for box in boxes for dot in dots)
