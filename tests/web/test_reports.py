"""The pages that `ask` and `evaluate` write, and a notebook's cell, in Chromium."""

import json
from dataclasses import replace

import pytest

from reasoning.answer import Settings
from retrieval.question import Question
from tests.graphs import random_facts
from tests.web import samples
from tests.web.samples import ASKED, CHOICES, NASTY, QUESTION, SPELLED

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.browser


@pytest.fixture
def show(page, tmp_path):
    page.context.set_offline(True)

    def open_page(html):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())

    return open_page


def lit(scope):
    return sorted(scope.locator(".wp-across .wp-edge.wp-lit text").all_text_contents())


def test_the_report_shows_the_answer_and_highlights(reasoner, page, show, whypath, tiny_model):
    show(whypath("ask", QUESTION, *CHOICES, "--html", "-", "--model", tiny_model).stdout)
    answer = reasoner.ask(**ASKED)
    expect(page.locator("h1")).to_have_text(QUESTION)
    expect(page.locator("mark")).to_have_text(["bees"])
    expect(page.locator(".wp-name b")).to_have_text(
        [f"{c.probability:.0%}" for c in answer.choices]
    )
    expect(page.locator(".wp-best")).to_contain_text(answer.answer)
    expect(page.locator(".wp-choice").last).to_contain_text("No path: out of reach")
    expect(page.locator(".wp-path", has_text="C · meadow")).to_contain_text("farm")

    page.locator(".wp-choice", has_text="meadow").click()
    assert lit(page) == ["grows in", "visits"]
    page.locator(".wp-path", has_text="Desires").click()
    assert lit(page) == ["AtLocation", "Desires", "UsedFor"]
    expect(page.locator(".wp-across .wp-edge", has_text="visits")).to_have_css("opacity", "0.16")
    page.locator(".wp-across .wp-node", has_text="A · hive").click()
    expect(page.locator(".wp-path.wp-lit")).to_contain_text("A · hive")
    page.locator(".wp-choice", has_text="hive").press("Enter")
    assert lit(page) == []


def test_one_path_many_and_none_fit_a_desktop_and_a_phone(reasoner, page, show, whypath, tmp_path):
    one, none = reasoner.ask(QUESTION, ["hive", "x"]), reasoner.ask("Why?", ["x" * 90, "y"])
    samples.load_general(whypath, tmp_path, random_facts(seed=1))
    many = reasoner.latest().ask("Is c1 or c2 near?", ["c3", "c4", "c5"])
    for answer in one, many, none:
        show(answer.to_html())
        paths = sum(len(choice.paths) for choice in answer.choices)
        expect(page.locator(".wp-path")).to_have_count(paths)
        for width, figure in (1280, ".wp-across"), (390, ".wp-upright"):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            expect(page.locator(figure if paths else ".wp-empty")).to_be_visible()
            expect(page.locator("svg:visible")).to_have_count(min(paths, 1))


def test_markup_in_names_and_sentences_is_text(reasoner, page, show, whypath, tmp_path):
    samples.load_own(whypath, tmp_path, [samples.NASTY_FACT], "odd")
    reasoner = reasoner.latest()
    [scored] = reasoner.score([Question.of(*samples.NASTY_ASKED.values())])
    subgraph = scored.evidence.subgraph
    for url, links in ("javascript:alert(1)", 0), (f"https://wiki.example/{NASTY}", 1):
        facts = [subgraph.facts[0]._replace(sentence=NASTY, title=NASTY, url=url, source=NASTY)]
        evidence = replace(scored.evidence, subgraph=replace(subgraph, facts=facts))
        answer = reasoner.settle(replace(scored, evidence=evidence), Settings())
        for html in answer.to_html(), f"<meta charset=utf-8>{answer._repr_html_()}":
            show(html)
            expect(page.locator("h1")).to_have_text(f"What does wasp {SPELLED} hurt?")
            expect(page.locator(".wp-concept")).to_have_text([f"wasp {SPELLED}", f"toe {SPELLED}"])
            expect(page.locator("blockquote")).to_contain_text(f"“{SPELLED}”")
            counts = [page.locator(tag).count() for tag in ("img", "script", "a")]
            assert counts == [0, 1, links]


def test_notebook_cells_work_side_by_side_and_leave_the_notebook_alone(reasoner, page, show):
    cell = reasoner.ask(**ASKED)._repr_html_()
    show(f"<meta charset=utf-8><h1 id=own>Notes</h1>{cell}{cell}")
    first, second = page.locator("article").all()
    second.locator(".wp-choice", has_text="hive").click()
    assert (lit(first), lit(second)) == ([], ["AtLocation"])
    expect(page.locator("#own")).to_have_css("font-size", "32px")


def test_the_evaluation_page_filters_and_opens(reasoner, page, show, whypath, tmp_path, tiny_model):
    asked = [ASKED] * 3 + [ASKED | {"question": f"Not so: {QUESTION}"}, samples.NASTY_ASKED]
    lines = [
        json.dumps(q | {"answer": key, "id": NASTY}) for q, key in zip(asked, "ABCDA", strict=True)
    ]
    options = "--html", tmp_path / "report.html", "--json", "--model", tiny_model
    figures = json.loads(whypath("evaluate", "-", *options, stdin="\n".join(lines)).stdout)
    show((tmp_path / "report.html").read_text(encoding="utf-8"))
    for panel, results in ("#controls", figures), ("#negative", figures["negative"]):
        controls = results["controls"].values()
        accuracies = [f"{result['accuracy']:.1%}" for result in (results, *controls)]
        expect(page.locator(f"{panel} .control b")).to_have_text(accuracies)
        tests = [f"model {100 * c['gain']:+.1f}, p = {c['p_value']:.3f}" for c in controls]
        expect(page.locator(f"{panel} .gain")).to_have_text(tests)
    expect(page.locator("#measures dd")).to_contain_text(list(map(str, figures["errors"].values())))
    expect(page.locator("#reliability circle")).to_have_count(len(figures["reliability"]))

    rows, right = page.locator("#questions > details:visible"), round(5 * figures["accuracy"])
    for outcome, count in *figures["errors"].items(), ("right", right), ("wrong", 5 - right):
        page.get_by_label("Outcome").select_option(outcome)
        expect(rows).to_have_count(count)
    page.get_by_label("Outcome").select_option(label="any")
    page.get_by_label("Negative only").check()
    expect(rows).to_contain_text(["Not so"])
    expect(rows).to_have_count(1)
    page.get_by_label("Negative only").uncheck()
    deciders = [reasoner.ask(**question).decided_by for question in asked]
    for decider in "graph", "text", "both":
        page.get_by_label("Decided by").select_option(decider)
        expect(rows).to_have_count(deciders.count(decider))
    page.get_by_label("Decided by").select_option(label="any")

    rows.first.locator("summary").click()
    rows.first.locator(".wp-choice", has_text="meadow").click()
    assert lit(page) == ["grows in", "visits"]
    page.get_by_label("Search").fill("WASP")
    rows.locator("summary").click()
    expect(rows.locator("h1")).to_have_text(f"What does wasp {SPELLED} hurt?")
    assert page.locator("img").count() == 0
