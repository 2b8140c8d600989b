import csv
import json

import pytest

from tests.support.exports import WORD_MARKS_CSV


@pytest.fixture
def import_register(run_cli, tmp_path):
    def import_csv(directory, text=WORD_MARKS_CSV):
        path = tmp_path / "register.csv"
        path.write_text(text, "utf-8")
        assert run_cli("particulars", directory, path).exit_code == 0
        return directory

    return import_csv


@pytest.fixture
def search_json(run_cli):
    return lambda *arguments: json.loads(run_cli("search", *arguments, "--format", "json").stdout)


@pytest.mark.parametrize("measure", ["wording", "combined"])
def test_wording_finds_image_marks_and_word_only_filings(
    collection_directory, import_register, search_json, measure
):
    import_register(collection_directory)
    first, second = search_json(
        collection_directory, "--wording", "FOTOLUX", "--wording", "Celvix", "--measure", measure
    )
    assert (first["query"], second["query"]) == ("FOTOLUX", "Celvix")
    assert [(hit["image"], hit["number"], hit["wording"]) for hit in first["hits"][:2]] == [
        ("W 201", "W 201", "Photolux"),
        ("trio.png", "101", "Fotolux Trio"),
    ]
    assert second["hits"][0]["wording"] == "<b>Kelvix</b>"


@pytest.mark.parametrize("measure", ["wording", "combined"])
def test_image_query_brings_its_register_wording(
    collection_directory, import_register, search_json, measure
):
    import_register(collection_directory)
    query = collection_directory / "trio.png"
    (response,) = search_json(collection_directory, query, "--measure", measure)
    scores = {hit["image"]: hit["score"] for hit in response["hits"]}
    assert scores["trio.png"] == 1
    assert scores["W 201"] > 0.3


def test_ignoring_words_finds_no_word_only_filing(
    collection_directory, import_register, search_json
):
    import_register(collection_directory)
    query = collection_directory / "trio.png"
    (response,) = search_json(collection_directory, query, "--ignore-words")
    assert not [hit for hit in response["hits"] if hit["score"] and not hit["sha256"]]


def test_placeholder_wording_is_not_searched(collection_directory, import_register, search_json):
    rows = "File,Application number,Mark name\ntrio.png,1,(device)\nbars.png,2,(device)\n"
    import_register(collection_directory, rows)
    query = collection_directory / "trio.png"
    (response,) = search_json(collection_directory, query, "--measure", "wording")
    assert [hit["image"] for hit in response["hits"]] == ["trio.png"]


def test_register_without_images_is_searchable(tmp_path, import_register, run_cli):
    directory = tmp_path / "empty"
    directory.mkdir()
    import_register(directory)
    arguments = (
        "search",
        directory,
        "--wording",
        "Foto lux",
        "--measure=wording",
        "--top",
        1,
        "--format",
    )
    assert run_cli(*arguments, "trec").stdout.split()[:3] == ["Foto%20lux", "Q0", "W%20201"]
    (row,) = csv.DictReader(run_cli(*arguments, "csv").stdout.splitlines())
    assert (row["number"], row["wording"]) == ("W 201", "Photolux")


def test_shortlist_keeps_best_hit_and_its_score(
    tmp_path, import_register, search_json, monkeypatch
):
    monkeypatch.setattr("tmviewer.measures.wording.scorer.MAX_CANDIDATE_COUNT", 3)
    directory = tmp_path / "empty"
    directory.mkdir()
    rows = "".join(f",{number},Lux {number}\n" for number in range(1000, 1050))
    import_register(directory, WORD_MARKS_CSV + rows)
    shortlisted, exhaustive = (
        search_json(directory, "--wording", "Fotolux", "--measure=wording", "--top", 2, *options)[
            0
        ]["hits"]
        for options in ([], ["--exhaustive"])
    )
    assert shortlisted == exhaustive
    assert shortlisted[0]["wording"] == "Photolux"


def test_new_import_replaces_cached_wordings(collection_directory, import_register, search_json):
    arguments = collection_directory, "--wording", "Tandor", "--measure", "wording"
    import_register(collection_directory)
    assert search_json(*arguments)[0]["hits"][0]["score"] < 0.1
    import_register(collection_directory, "Application number,Mark name\nW 201,Tandor\n")
    assert search_json(*arguments)[0]["hits"][0]["score"] > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give a QUERY image, --wording or a filter"),
        (["--wording", "★"], "no letters or digits"),
        (["--wording", "a" * 1001], "at most 1000 characters"),
        (["--wording", "Lux", "--ignore-words"], "nothing that the"),
    ],
)
def test_unusable_query_is_refused(
    collection_directory, import_register, run_cli, arguments, message
):
    result = run_cli("search", import_register(collection_directory), *arguments)
    assert result.exit_code
    assert message in result.stderr


def test_words_only_warning_appears_only_if_words_are_not_compared(
    collection_directory, import_register, run_cli
):
    arguments = "search", collection_directory, collection_directory / "words.png"
    assert "only words" in run_cli(*arguments).stderr
    import_register(collection_directory, "File,Application number,Mark name\nwords.png,1,Orbis\n")
    assert "only words" not in run_cli(*arguments).stderr
    assert "only words" in run_cli(*arguments, "--measure", "appearance").stderr
