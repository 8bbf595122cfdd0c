from html.parser import HTMLParser

import pytest

from tagrec_es.evaluation import evaluate_items, evaluate_tags, html_report
from tagrec_es.evaluation.report import ticks
from tests.evaluation import generated


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("evaluate", [evaluate_tags, evaluate_items])
def test_the_page_has_the_table_and_a_true_curve_for_each_metric(evaluate):
    evaluation = evaluate(generated.posts(), methods=["popular"])
    page, result = Page(html_report(evaluation)), evaluation.methods["popular"]
    _legend, *lines = [found["points"].split() for tag, found in page.elements if tag == "polyline"]
    for line, curve in zip(lines, result.curves.values(), strict=True):
        assert any(text.startswith(f"{curve[-1]:.4f}") for text in page.texts)
        heights = [238 - float(point.split(",")[1]) for point in line]
        assert heights == pytest.approx([value * max(heights) / max(curve) for value in curve], abs=0.2)


def test_the_page_fetches_nothing_and_names_stay_text():
    name = '"><script src=x></script>'
    html = html_report(evaluate_items(generated.posts(), methods={name: "popular"}), name)
    page = Page(html)
    assert name in page.texts
    assert not [tag for tag, found in page.elements if tag == "script" or {"src", "href"} & set(found)]
    assert "url(" not in html
    assert "@import" not in html


@pytest.mark.parametrize(
    ("largest", "expected"),
    [
        (0.065, [0, 0.02, 0.04, 0.06, 0.08]),
        (0.3, [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3]),
        (0, [0, 0.2, 0.4, 0.6, 0.8, 1]),
    ],
)
def test_an_axis_has_round_steps_that_reach_the_data(largest, expected):
    assert ticks(largest) == pytest.approx(expected)
