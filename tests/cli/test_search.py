import csv
import io
import json

from tests.support import marks


def test_trec_run_uses_percent_encoded_relative_paths(run_cli, collection_directory):
    query = (collection_directory / "more" / "sun.png").rename(
        collection_directory / "more" / "the sun 5%.png"
    )
    lines = [
        line.split()
        for line in run_cli(
            "search", collection_directory, query, "--format", "trec", "--top", 3
        ).stdout.splitlines()
    ]
    name = "more/the%20sun%205%25.png"
    assert lines[0][:4] == [name, "Q0", name, "1"]
    assert [line[3] for line in lines] == ["1", "2", "3"]
    assert float(lines[0][4]) >= float(lines[1][4]) >= float(lines[2][4])


def test_all_formats_list_same_hits_for_external_query(run_cli, collection_directory, tmp_path):
    query = tmp_path / "outside.png"
    query.write_bytes(marks.render_png(marks.make_star(200, 200, 120, colour="red")))
    outputs = {
        output_format: run_cli(
            "search", collection_directory, query, "--format", output_format, "--top", 2
        ).stdout
        for output_format in ("table", "csv", "json")
    }
    expected_names = ["more/star-copy.png", "star.png"]
    [response] = json.loads(outputs["json"])
    assert (response["query"], [hit["image"] for hit in response["hits"]]) == (
        "outside.png",
        expected_names,
    )
    assert [row["image"] for row in csv.DictReader(io.StringIO(outputs["csv"]))] == expected_names
    assert [line.split()[2] for line in outputs["table"].splitlines()[2:]] == expected_names


def test_invalid_query_reports_error_without_stopping_other_queries(
    run_cli, collection_directory, tmp_path
):
    (tmp_path / "notes.png").write_text("not an image")
    result = run_cli(
        "search",
        collection_directory,
        tmp_path / "notes.png",
        collection_directory / "dots.png",
        "--top",
        1,
    )
    assert result.exit_code == 1
    assert len(result.stderr.splitlines()) == 1
    assert "notes.png" in result.stderr
    assert "dots.png" in result.stdout


def test_search_reports_uncovered_file_count(run_cli, collection_directory):
    (collection_directory / "empty.png").write_bytes(b"")
    result = run_cli("search", collection_directory, collection_directory / "dots.png")
    assert result.exit_code == 0
    assert "not searched: 1" in result.stderr


def test_disabled_concept_measure_error_names_option(run_cli, collection_directory):
    result = run_cli(
        "search", collection_directory, collection_directory / "dots.png", "--measure", "concept"
    )
    assert result.exit_code == 1
    assert "--concept" in result.stderr


def test_query_in_symlinked_subdirectory_is_named_by_relative_path(
    run_cli, collection_directory, tmp_path
):
    (collection_directory / "more").rename(tmp_path / "share")
    (collection_directory / "more").symlink_to(tmp_path / "share")
    (tmp_path / "out.png").write_bytes((collection_directory / "dots.png").read_bytes())
    queries = collection_directory / "more" / "sun.png", collection_directory / ".." / "out.png"
    responses = json.loads(
        run_cli("search", collection_directory, *queries, "--format", "json").stdout
    )
    assert [response["query"] for response in responses] == ["more/sun.png", "out.png"]


def test_search_of_empty_index_warns(run_cli, collection_directory, tmp_path):
    empty_workspace_options = "--workspace", tmp_path / "new", "--no-refresh"
    assert (
        "No image"
        in run_cli(
            "search",
            collection_directory,
            collection_directory / "dots.png",
            *empty_workspace_options,
        ).stderr
    )


def test_shared_options_may_precede_command(run_cli, collection_directory, tmp_path):
    options = f"--workspace={tmp_path / 'new'}", "--no-refresh"
    arguments = "export", collection_directory, tmp_path / "out.jsonl"
    assert run_cli(*options, "corrections", *arguments).exit_code == 0
    assert run_cli("corrections", *options, *arguments).exit_code == 0
    assert (tmp_path / "new").is_dir()


def test_unknown_command_is_reported(run_cli, collection_directory):
    assert (
        "“serch” is not a command"
        in run_cli("serch", collection_directory, collection_directory / "dots.png").stderr
    )
