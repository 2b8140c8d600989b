"""`evaluate` against ir-measures and scipy, with several systems and several assessors."""

import json

import ir_measures
import pytest
from ir_measures import AP, Bpref, Judged, P, R, Rprec, nDCG
from scipy.stats import ttest_rel

from tests.support import marks

REFERENCE_MEASURES = {
    "mAP@100": AP @ 100,
    "recall@100": R @ 100,
    "P@10": P @ 10,
    "nDCG@10": nDCG @ 10,
    "bpref": Bpref,
    "nearest": P @ 1,
    "first tier": Rprec,
    "judged@100": Judged @ 100,
}
# The two stars are identical, so they tie for every query, and their grades differ.
QRELS = """\
trio.png 0 trio-red.png 2
trio.png 0 words.png 1
trio.png 0 trio-framed.png 0
trio.png 0 star.png 0
trio.png 0 more/star-copy.png 1
more/sun.png 0 star.png 2
more/sun.png 0 more/star-copy.png 0
more/sun.png 0 gone.png 1
rings.png 0 more/star-copy.png 1
rings.png 0 dots.png 3
"""


@pytest.fixture
def run_evaluate(run_cli, collection_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_command(text, options="", name="truth.qrels"):
        (tmp_path / name).write_text(text)
        return run_cli("evaluate", collection_directory, "--truth", name, *options.split())

    return run_command


def assert_equal_to_ir_measures(record, qrels_path, run_path):
    qrels = list(ir_measures.read_trec_qrels(qrels_path.read_text()))
    run = list(ir_measures.read_trec_run(run_path.read_text()))
    for name, measure in REFERENCE_MEASURES.items():
        expected = {m.query_id: m.value for m in ir_measures.iter_calc([measure], qrels, run)}
        actual = {query: metrics[name] for query, metrics in record["queries"].items()}
        assert actual == pytest.approx(expected), name
        assert record["mean"][name] == pytest.approx(measure.calc_aggregate(qrels, run))


def test_metrics_of_each_measure_equal_ir_measures_on_exported_files(run_evaluate, tmp_path):
    text = QRELS + "trio.png 0 trio.png 1\ntrio.png 0 bars.png -1\ndots.png 0 bars.png 0\n"
    options = "--measure combined --measure layout --json --run a.run --qrels used.qrels"
    record = json.loads(run_evaluate(text, options).stdout)
    assert list(record["systems"]) == ["combined", "layout"]
    for measure, system_record in record["systems"].items():
        run_path = tmp_path / f"a-{measure}.run"
        assert_equal_to_ir_measures(system_record, tmp_path / "used.qrels", run_path)
    assert sorted((tmp_path / "used.qrels").read_text().splitlines()) == sorted(QRELS.splitlines())
    assert "relevant to themselves: 1" in run_evaluate(text, "--run a.run").stderr
    assert "this evaluation lacks" in run_evaluate(QRELS[:26], "--qrels used.qrels").stderr


def test_imported_run_is_scored_like_trec_eval_and_tested_against_baseline(run_evaluate, tmp_path):
    (tmp_path / "other.run").write_text(
        "trio.png Q0 words.png 1 5 other\ntrio.png Q0 star.png 2 7.5 other\n"
        "trio.png Q0 trio-red.png 3 7.5 other\ntrio.png Q0 unknown.png 4 6 other\n"
        "more/sun.png Q0 bars.png 1 -1 other\nmore/sun.png Q0 star.png 2 -2e0 other\n"
    )
    result = run_evaluate(QRELS, "--compare other.run --json")
    record = json.loads(result.stdout)
    other = record["systems"]["other.run"]
    assert_equal_to_ir_measures(other, tmp_path / "truth.qrels", tmp_path / "other.run")
    assert "other.run has no hit for the query rings.png" in result.stderr

    (comparison,) = (each for each in record["comparisons"] if each["metric"] == "nDCG@10")
    system, baseline = ([q["nDCG@10"] for q in r["queries"].values()] for r in (other, record))
    expected = ttest_rel(system, baseline)
    assert comparison["p"] == pytest.approx(expected.pvalue)
    assert comparison["confidence interval"] == pytest.approx(expected.confidence_interval())
    assert comparison["queries"]["rings.png"] == pytest.approx(-baseline[2])
    assert "other.run minus combined" in run_evaluate(QRELS, "--compare other.run").stdout


def test_exported_run_does_not_differ_from_its_measure(run_evaluate):
    run_evaluate(QRELS, "--run own.run")
    comparisons = json.loads(run_evaluate(QRELS, "--compare own.run --json").stdout)["comparisons"]
    assert {(each["difference"], each["p"]) for each in comparisons} == {(0, 1)}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("trio.png 0 dots.png 1", "line 1 has 4 fields"),
        ("trio.png Q0 dots.png 1 nan x", "line 1 has the score 'nan'"),
        ("401 Q0 dots.png 1 0.5 x", "has no hits for any query"),
    ],
)
def test_invalid_run_is_rejected(run_evaluate, tmp_path, line, cause):
    (tmp_path / "other.run").write_text(line)
    assert cause in run_evaluate(QRELS, "--compare other.run").stderr


def test_one_assessor_or_adjudicated_list_is_evaluated(run_evaluate, tmp_path):
    text = (
        "query,mark,grade,assessor,record type\n"
        "trio.png,dots.png,2,a,\ntrio.png,dots.png,0,b,\ntrio.png,dots.png,1,c,adjudication\n"
        "trio.png,bars.png,0,a,\ntrio.png,bars.png,2,b,\ntrio.png,words.png,,b,withdrawal\n"
    )
    for assessor, expected_grades in ("", "2 1"), ("a", "0 2"), ("b", "2 0"):
        options = f"--assessor={assessor} --json --qrels used-{assessor}.qrels"
        record = json.loads(run_evaluate(text, options, "team.csv").stdout)
        assert (tmp_path / f"used-{assessor}.qrels").read_text().split()[3::4] == (
            expected_grades.split()
        )
        assert (record["agreement"]["value"], record["agreement"]["conflicts"]) == (-1, 2)
    assert "assessors are: a, b" in run_evaluate(text, "--assessor c", "team.csv").stderr


def test_names_match_in_any_case_and_without_extension(run_evaluate, collection_directory):
    expected = json.loads(run_evaluate(QRELS, "--json").stdout)["queries"]
    for text in QRELS.upper(), QRELS.replace(".png", ""):
        assert json.loads(run_evaluate(text, "--json").stdout)["queries"] == expected
    (collection_directory / "dots.gif").write_bytes(
        (collection_directory / "bars.png").read_bytes()
    )
    assert "could be dots.gif or dots.png" in run_evaluate("trio 0 dots 1").stderr


def test_filing_without_image_is_named_by_number(
    run_evaluate, run_cli, collection_directory, tmp_path
):
    (tmp_path / "register.csv").write_text("number,name\n555,Orbis\n556,Orbys\n557,Kestrel\n")
    run_cli("particulars", collection_directory, tmp_path / "register.csv")
    options = "--json --run a.run --qrels used.qrels"
    result = run_evaluate("555 0 556 2\ntrio.png 0 557 1\n", options)
    record = json.loads(result.stdout)
    assert "557 cannot be compared with its query" in result.stderr
    assert (record["ranked last"], record["queries"]["555"]["closest match"]) == (["557"], 1)
    assert_equal_to_ir_measures(record, tmp_path / "used.qrels", tmp_path / "a.run")


def test_queries_with_same_file_name_get_distinct_trec_ids(
    run_evaluate, run_cli, collection_directory, tmp_path
):
    for name, radius in ("a", 90), ("b", 40):
        image = marks.render_png(marks.make_circle(200, 200, radius))
        marks.write_files(tmp_path / name, {"logo.png": image})
    run_text = run_cli(
        "search", collection_directory, "a/logo.png", "b/logo.png", "--format", "trec"
    ).stdout
    (tmp_path / "search.run").write_text(run_text)
    text = "a/logo.png 0 star.png 1\nb/logo.png 0 more/star-copy.png 1\n"
    record = json.loads(run_evaluate(text, "--json").stdout)
    assert_equal_to_ir_measures(record, tmp_path / "truth.qrels", tmp_path / "search.run")
