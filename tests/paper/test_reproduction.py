import json
from xml.etree import ElementTree

import numpy as np
import pytest

from reasoning.paper.results_table import GOLD_ROWS, ROWS, markdown, paired_change


def test_the_table_is_resumed_and_agrees_with_evaluate(
    whypath, files, tmp_path, tiny_model, tiny_encoder
):
    work, dev, few = tmp_path / "work", tmp_path / "dev.jsonl", ["--max-paths", 2]
    files[0].write_text("".join(files[0].read_text().splitlines(keepends=True)[:32]))
    command = ["reproduce", *files, *few, "--test", dev, "--work", work, "--from", tiny_model]
    command += ["--gold-paths", tmp_path, "--gold-encoder", tiny_encoder, "--seeds"]
    assert "Choose from: tuned, " in whypath(*command, 1, "--run", "gat", status=2).stderr
    partial = whypath(*command, 2, "--run", "tuned").stdout
    assert "| `paper`, tuned vectors | 2 |" in partial
    assert "GCN" not in partial

    whole = whypath(*command, 1)
    assert "tuned, seed 0" not in whole.stderr
    assert all(f"| {label} | 1 |" in whole.stdout for label in GOLD_ROWS.values())
    assert all(f"| {row.label} | 1 |" in whole.stdout for row in ROWS)
    assert (work / "table.md").read_text() == whole.stdout
    assert "– facts rewired" in ElementTree.parse(work / "table.svg").getroot().itertext()

    same = ["--preset", "paper", "--from", tiny_model, "--graph-epochs", 1]
    whypath("train", *files, *few, *same, "--out", work / "m")
    report = json.loads(whypath("evaluate", dev, *few, "--model", work / "m", "--json").stdout)
    rows = {"`paper`, tuned vectors": report, "– facts rewired": report["controls"]["rewired"]}
    for label, found in rows.items():
        assert f"| {label} | 1 | {100 * found['accuracy']:.1f} |" in whole.stdout


def test_a_change_allows_for_the_questions_and_the_seeds():
    """The questions' means are 100, 50, 0 and 50, and the seeds' are 75 and 25."""
    change, margin = paired_change(100.0 * np.array([[1, 1, 0, 1], [1, 0, 0, 0]]), np.zeros((2, 4)))
    assert (change, margin) == pytest.approx((50, 1.96 * (5000 / 3 / 4 + 1250 / 2) ** 0.5))


def test_the_table_says_where_an_ablation_has_no_effect():
    def run(marks):
        return {0: {split: {"model": marks} for split in ("dev", "test")}}

    views = {row.view: "1" * 50 for row in ROWS}
    results = {"tuned": {0: {"dev": views, "test": views}}}
    table = markdown(results | {"gcn": run("0" + "1" * 49), "rgcn": run("01" * 25)})
    assert "| – GCN | 1 | 98.0 | 98.0 | no effect (−2.0 ± 2.8) |  | 70.2 |" in table
    assert "| – R-GCN | 1 | 50.0 | 50.0 | −50.0 ± 9.8 |  | 71.1 |" in table
