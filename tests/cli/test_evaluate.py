import csv
import json

import pytest

from tests.benchmarks import score
from tests.support import marks

QRELS = """\
trio.png 0 trio.png 1
trio.png 0 trio-red.png 1
trio.png 0 words.png 1
trio.png 0 dots.png 0
star.png 0 more/sun.png 1
star.png 0 more/hexagon.png 2
rings.png 0 star.png 1
"""


@pytest.fixture
def run_evaluate(run_cli, collection_directory, tmp_path):
    def run_command(text, *options, name="truth.qrels"):
        (tmp_path / name).write_text(text)
        return run_cli("evaluate", collection_directory, "--truth", tmp_path / name, *options)

    return run_command


@pytest.mark.parametrize("options", [(), ("--measure", "layout", "--exhaustive")])
def test_metrics_match_benchmark_scorer_on_search_run(
    run_evaluate, run_cli, collection_directory, tmp_path, options
):
    evaluation_run, search_run = tmp_path / "own.run", tmp_path / "searched.run"
    result = json.loads(run_evaluate(QRELS, "--json", "--run", evaluation_run, *options).stdout)
    queries = [collection_directory / name for name in result["queries"]]
    lines = run_cli(
        "search", collection_directory, *queries, "--top", 12, "--format", "trec", *options
    ).stdout
    search_run.write_text(lines)
    assert score.read_run(evaluation_run) == score.read_run(search_run)
    relevant = score.read_relevance(tmp_path / "truth.qrels")
    expected = score.score_run(relevant, score.read_run(search_run), 12)
    assert len(expected) == 9
    assert {name: round(result["mean"][name], 3) for name in expected} == expected
    assert result["queries"]["trio.png"]["judged@100"] == pytest.approx(3 / 11)
    assert (result["filings"], result["corrections"]) == (12, 0)
    assert result["settings"]["exhaustive"] == bool(options)


def test_unreadable_relevant_mark_is_ranked_last(run_evaluate, collection_directory):
    (collection_directory / "broken.png").write_bytes(b"not an image")
    result = run_evaluate("trio.png 0 trio-red.png 1\ntrio.png 0 broken.png 1\n", "--json")
    record = json.loads(result.stdout)
    assert (record["mean"]["scope"], record["mean"]["Ln"]) == (12, 0)
    assert record["ranked last"] == ["broken.png"]
    assert "broken.png" in result.stderr


def test_unmeasurable_queries_are_reported_and_skipped(
    run_evaluate, collection_directory, tmp_path
):
    (collection_directory / "broken.png").write_bytes(b"not an image")
    text = QRELS + "dots.png 0 dots.png 1\ndots.png 0 star.png 0\n"
    text += "nobody.png 0 star.png 1\nbroken.png 0 star.png 1\n"
    result = run_evaluate(text, "--json", "--csv", tmp_path / "table.csv")
    record = json.loads(result.stdout)
    assert list(record["queries"]) == ["trio.png", "star.png", "rings.png"]
    assert list(record["left out"]) == ["dots.png", "nobody.png", "broken.png"]
    assert all(name in result.stderr for name in record["left out"])
    with (tmp_path / "table.csv").open(encoding="utf-8-sig") as file:
        rows = {row["query"]: row for row in csv.DictReader(file)}
    assert rows["dots.png"]["note"] == "left out: no mark is relevant to it"
    assert float(rows["mean"]["Pn"]) == pytest.approx(record["mean"]["Pn"], abs=1e-6)


def test_no_measurable_query_gives_one_line_error(run_evaluate):
    result = run_evaluate("dots.png 0 star.png 0\n")
    assert result.exit_code == 1
    assert result.stderr.splitlines() == [
        "Error: No query can be measured (dots.png: no mark is relevant to it)."
    ]


def test_external_query_is_resolved_relative_to_judgement_file(run_evaluate, tmp_path):
    (tmp_path / "new.png").write_bytes(
        marks.render_png(marks.make_dot_grid(200, 200, 3, 3, 100, 34))
    )
    record = json.loads(run_evaluate("new.png 0 dots.png 1\n", "--json").stdout)
    assert record["queries"]["new.png"]["closest match"] == 1


def test_class_table_is_evaluated_and_printed(run_evaluate):
    text = "mark,class\ntrio.png,trio\ntrio-red.png,trio\ntrio-framed.png,trio\n"
    provenance, _, *lines = run_evaluate(text, name="classes.csv").stdout.splitlines()
    assert "queries 3" in provenance
    assert ["relevant", "2.0", "0.000"] in map(str.split, lines)


def test_result_counts_applied_corrections(run_evaluate, run_cli, collection_directory, tmp_path):
    record = json.loads(run_cli("describe", collection_directory / "trio-red.png", "--json").stdout)
    record["figures"] = record["figures"][:1]
    del record["layout"]
    (tmp_path / "corrections.jsonl").write_text(json.dumps(record))
    assert (
        run_cli(
            "corrections", "import", collection_directory, tmp_path / "corrections.jsonl"
        ).exit_code
        == 0
    )
    correction_counts, scores, run = [], [], tmp_path / "a.run"
    for options in ([], ["--no-corrections"]):
        result = run_evaluate("trio.png 0 trio-red.png 1\n", "--json", "--run", run, *options)
        correction_counts.append(json.loads(result.stdout)["corrections"])
        lines = map(str.split, run.read_text().splitlines())
        scores += [float(line[4]) for line in lines if line[2] == "trio-red.png"]
    assert correction_counts == [1, 0]
    assert scores[0] < scores[1]
