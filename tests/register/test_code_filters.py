import json

import pytest

from tests.support.exports import import_text
from tmviewer.register.classification import describe_particulars, load_classifications
from tmviewer.register.classification_import import import_titles
from tmviewer.register.fields import Field, Particulars
from tmviewer.register.filters import Filters
from tmviewer.register.status import Status, normalize_status
from tmviewer.runtime.errors import UserError
from tmviewer.search.request import SearchRequest

EXPORT = """File;Vienna;Design code;Class;Status
bars.png;3.1.1, 24.9.2;03.01.01;9, 25;Live/Registered
dots.png;3.1.2;26.01.02;9;LIVE REGISTERED
rings.png;26.99.03;;25;Application published
star.png;26.01.98, 98.04;;3;Registration expired
trio.png;24.9;;3;Code 17
"""


@pytest.fixture
def filter_names(collection):
    """Return the stems of the coded filings that match, and of those that only lack a field."""
    import_text(collection.work, EXPORT)

    def apply_filters(**raw_values):
        catalogue = collection.get_catalogue()
        result = Filters.from_input(**raw_values).apply_filters(catalogue.register)
        return tuple(
            " ".join(n[:-4] for n in catalogue.names[mask] if f"\n{n};" in EXPORT)
            for mask in (result.matching_rows, result.allowed & ~result.matching_rows)
        )

    return apply_filters


def test_codes_and_keywords_combine_with_and_and_or(filter_names):
    assert filter_names(vienna=["lion"]) == ("bars dots", "")
    assert filter_names(vienna=["lion AND crown"]) == ("bars", "")
    assert filter_names(vienna=["3.1.1 and 24.9 OR 98.4"]) == ("bars star", "")
    assert filter_names(vienna=["24.9.2 AND 24.9"]) == ("bars", "trio")
    assert filter_names(nice=["9 AND 25"]) == ("bars", "")
    assert filter_names(nice=["9, clothes"]) == ("bars dots rings", "")
    assert filter_names(us_codes=["3.1.1", "260102"]) == ("bars dots", "rings star trio")


def test_office_codes_match_their_wipo_equivalents(filter_names):
    assert filter_names(vienna=["26.1"]) == ("rings star", "")
    assert filter_names(vienna=["26.1.2"]) == filter_names(vienna=["26.99.3"]) == ("rings", "")
    assert filter_names(vienna=["26.1.6"]) == ("star", "")
    assert filter_names(vienna=["26.1.1"]) == ("", "star")


def test_status_filter_keeps_unrecognised_statuses_apart(filter_names):
    assert filter_names(status=["live"]) == ("bars dots", "trio")
    assert filter_names(status=["pending"]) == ("rings", "trio")
    assert filter_names(status=["dead"]) == ("star", "trio")
    assert filter_names(status=["Code 17"]) == ("trio", "")


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        (Status.LIVE, "Registered|Registration cancellation pending|Expired - grace period"),
        (Status.LIVE, "Pending renewal|Partially cancelled|Eingetragen|Enregistrée|已注册|Active"),
        (Status.PENDING, "Filed|Live/Pending|Opposed|Refused, appeal pending|Registration pending"),
        (Status.PENDING, "Pending/On appeal (Application refused)|LIVE APPLICATION|審查中"),
        (Status.DEAD, "Not live|Dead/Registered|Application withdrawn|Inactive|Gelöscht|无效"),
        (None, "700|Unknown|Not registered"),
    ],
)
def test_status_is_normalised(expected, texts):
    assert {text: normalize_status(text) for text in texts.split("|")} == dict.fromkeys(
        texts.split("|"), expected
    )


def test_filters_survive_logging():
    filters = Filters.from_input(vienna=["lion AND 24.9, 26.1"], us_codes=["3.1"])
    record = json.loads(json.dumps(SearchRequest(filters=filters).to_record()))
    assert SearchRequest.from_record(record).filters == filters
    assert Filters.from_input(**filters.to_record()) == filters
    assert "24.9 Crowns" in filters.summary


def test_particulars_are_described_with_titles_and_status():
    particulars = Particulars(status="Expired", nice="12", vienna="3.1.1, 26.1.98")
    values = dict(describe_particulars(particulars, load_classifications()))
    assert (values["Status"], values["Nice classes"]) == ("Expired (dead)", "12 Vehicles")
    assert values["Vienna codes"].startswith("3.1.1 A lion\n26.1.98 (as 26.1.6 Circles")


@pytest.mark.parametrize(
    "text",
    [
        "code,description\n0301,Felines\n030101,Panthera leo\n030199,Manticores\n7x,Bad\n",
        "3.1;Felines\n3.1.1;Panthera leo\nA 3.1.99;Manticores\n7x;Bad\n",
        "Title\tNote\tCode\nFelines\t\t301\nPanthera leo\ta\t30101\n"
        "Manticores\t\t30199\nBad\t\t7x\n",
    ],
)
def test_imported_titles_replace_and_extend_shipped_ones(work_file, tmp_path, text):
    (tmp_path / "titles.csv").write_text(text)
    report = import_titles(work_file, Field.VIENNA, tmp_path / "titles.csv")
    assert (report.title_count, len(report.warnings)) == (3, 1)
    vienna = load_classifications(work_file)[Field.VIENNA]
    assert vienna.get_title("3.1.1") == "Panthera leo"
    assert vienna.find_codes("manticore") == ["3.1.99"]
    assert "3.1.1" in vienna.find_codes("lion")


def test_table_without_codes_is_refused(work_file, tmp_path):
    (tmp_path / "owners.csv").write_text("Owner,Town\nAcme,Leeds\n")
    with pytest.raises(UserError, match="column of Vienna codes"):
        import_titles(work_file, Field.VIENNA, tmp_path / "owners.csv")


def test_command_line_lists_filings_by_imported_keyword(collection, run_cli, tmp_path):
    import_text(collection.work, EXPORT)
    directory, path = collection.directory, tmp_path / "titles.csv"
    path.write_text("Code,Title\n3.1.2,Rampant beasts\n")
    run_cli("codes", directory, "--classification", "vienna", "--import", path)
    assert run_cli("codes", directory, "rampant").stdout.split()[:2] == ["vienna", "3.1.2"]
    result = run_cli("search", directory, "--vienna", "rampant", "--format", "json")
    first, *others = json.loads(result.stdout)[0]["hits"]
    assert (first["image"], first["lacks"]) == ("dots.png", "")
    assert {hit["lacks"] for hit in others} == {"no Vienna code"}
    assert "1 filing matches the filters; 7 more lack a field" in result.stderr
