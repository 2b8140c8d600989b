import json

import pytest

from tests.support import marks

MEASURES = ["combined", "primitives", "registration", "layout", "appearance"]


@pytest.fixture
def get_scores(run_cli, collection_directory):
    def search_scores(query, measure="combined"):
        result = run_cli(
            "search",
            collection_directory,
            query,
            "--format",
            "trec",
            "--measure",
            measure,
            "--top",
            99,
        )
        return {line.split()[2]: float(line.split()[4]) for line in result.stdout.splitlines()}

    return search_scores


@pytest.fixture
def import_correction(run_cli, collection_directory, tmp_path):
    """Return a function that modifies an image's `describe --json` record and imports it."""

    def import_modified_record(image, modify_record):
        record = json.loads(run_cli("describe", image, "--json").stdout)
        modify_record(record)
        (tmp_path / "altered.jsonl").write_text(json.dumps(record))
        assert (
            run_cli(
                "corrections", "import", collection_directory, tmp_path / "altered.jsonl"
            ).exit_code
            == 0
        )
        return record

    return import_modified_record


def remove_rectangle(record):
    record["figures"] = [figure for figure in record["figures"] if figure["kind"] != "rectangle"]


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("corrected", ["trio.png", "trio-red.png"], ids=["query", "hit"])
def test_imported_correction_changes_scores(
    collection_directory, get_scores, import_correction, measure, corrected
):
    before = get_scores(collection_directory / "trio.png", measure)["trio-red.png"]
    import_correction(collection_directory / corrected, remove_rectangle)
    assert get_scores(collection_directory / "trio.png", measure)["trio-red.png"] < before - 0.01


@pytest.mark.parametrize(
    ("change", "measure"),
    [
        ({"kind": "rectangle"}, "primitives"),
        ({"role": "words"}, "layout"),
        ({"centre": [40, 300]}, "layout"),
    ],
)
def test_changed_figure_field_changes_scores(
    collection_directory, get_scores, import_correction, change, measure
):
    before = get_scores(collection_directory / "trio.png", measure)["trio-red.png"]
    import_correction(
        collection_directory / "trio-red.png",
        lambda record: next(f for f in record["figures"] if f["kind"] == "ellipse").update(change),
    )
    assert get_scores(collection_directory / "trio.png", measure)["trio-red.png"] != pytest.approx(
        before, abs=1e-3
    )


def test_correction_moves_missed_mark_to_top_rank(
    run_cli, collection_directory, tmp_path, get_scores, import_correction
):
    """Lines merge the query's three figures into a larger drawing; the correction restores them."""
    trio = (
        marks.make_circle(155, 165, 28),
        marks.make_triangle(227, 173, 34),
        marks.make_rectangle(179, 233, 100, 28),
    )
    connectors = [
        marks.make_polygon([start, end], line=14)
        for start, end in [
            ((155, 165), (40, 60)),
            ((227, 175), (350, 50)),
            ((190, 233), (230, 370)),
        ]
    ]
    (collection_directory / "missed.png").write_bytes(
        marks.render_png(*trio, *connectors, marks.make_star(200, 210, 200, 7, line=12))
    )
    query = (collection_directory / "trio.png").replace(tmp_path / "query.png")
    query.write_bytes(marks.render_png(*trio))
    for similar_path in collection_directory.glob("trio-*.png"):
        similar_path.unlink()
    traced_figures = json.loads(run_cli("describe", query, "--json").stdout)["figures"]

    before = get_scores(query)
    import_correction(
        collection_directory / "missed.png", lambda record: record.update(figures=traced_figures)
    )
    after = get_scores(query)
    assert next(iter(before)) != "missed.png"
    assert next(iter(after)) == "missed.png"


def test_export_returns_imported_record_with_author_and_time(
    run_cli, collection_directory, import_correction, tmp_path
):
    record = import_correction(collection_directory / "trio.png", remove_rectangle)
    (collection_directory / "trio.png").rename(collection_directory / "renamed.png")
    assert (
        run_cli("corrections", "export", collection_directory, tmp_path / "out.jsonl").exit_code
        == 0
    )
    exported = json.loads((tmp_path / "out.jsonl").read_text())
    assert (exported["sha256"], exported["figures"]) == (record["sha256"], record["figures"])
    assert exported["path"] == "renamed.png"
    assert exported["author"]
    assert exported["time"]


@pytest.mark.parametrize(
    ("command", "cause"), [("import", "Cannot read"), ("export", "Cannot write")]
)
def test_inaccessible_file_gives_one_line_error(
    run_cli, collection_directory, tmp_path, command, cause
):
    result = run_cli("corrections", command, collection_directory, tmp_path / "absent" / "c.jsonl")
    assert result.exit_code == 1
    (message,) = result.stderr.splitlines()
    assert cause in message
