import json
from dataclasses import replace

import numpy as np
import pytest

from tests.support import marks
from tmviewer.decomposition.edits.draft import Draft
from tmviewer.decomposition.edits.grouping import set_text
from tmviewer.decomposition.edits.transforms import transform_selection
from tmviewer.decomposition.model import Decomposition, Role
from tmviewer.decomposition.record import from_record, to_record
from tmviewer.index.feature_source import CatalogueFeatures
from tmviewer.measures.wording.extractor import RowTextLines, get_query_text_lines
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.search.query import load_file_query, open_query
from tmviewer.search.retrieval import create_search_context
from tmviewer.search.settings import SearchSettings

NAME = "trio-words.png"


def read_row_texts(collection, corrected=True):
    catalogue = collection.get_catalogue(corrected)
    row_lines = RowTextLines(CatalogueFeatures(collection, catalogue))
    (lines,) = row_lines.read_rows(np.array([catalogue.find_row(NAME)]))
    return [line.text for line in lines]


def read_query_texts(collection, query):
    catalogue = collection.get_catalogue()
    context = create_search_context(collection, catalogue, query, "", SearchSettings(), Job())
    return [line.text for line in get_query_text_lines(context)]


@pytest.fixture
def import_correction(run_cli, tmp_path):
    """Import the record of `NAME` with `changes` to its words figure, or without that figure."""

    def import_record(collection, changes):
        record = json.loads(run_cli("describe", "--json", collection.directory / NAME).stdout)
        devices = [figure for figure in record["figures"] if figure["role"] != "words"]
        (words,) = (figure for figure in record["figures"] if figure["role"] == "words")
        record["figures"] = [*devices, words | changes] if changes else devices
        (tmp_path / "in.jsonl").write_text(json.dumps(record))
        run_cli("corrections", "import", collection.directory, tmp_path / "in.jsonl")

    return import_record


def test_imported_text_replaces_the_reading_and_is_exported(
    ocr_collection, import_correction, run_cli, tmp_path
):
    assert read_row_texts(ocr_collection) == ["TRIO WORKS"]
    import_correction(ocr_collection, {"text": "Трио  作坊"})
    query = load_file_query(ocr_collection, ocr_collection.directory / NAME)
    assert (
        read_row_texts(ocr_collection) == read_query_texts(ocr_collection, query) == ["Трио 作坊"]
    )
    assert read_row_texts(ocr_collection, corrected=False) == ["TRIO WORKS"]
    run_cli("corrections", "export", ocr_collection.directory, tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_bytes())["figures"][-1]["text"] == "Трио 作坊"


@pytest.mark.parametrize("changes", [None, {"text": ""}])
def test_deleting_the_words_or_their_text_removes_the_line(
    ocr_collection, import_correction, changes
):
    import_correction(ocr_collection, changes)
    assert read_row_texts(ocr_collection) == []


def test_transcription_needs_no_model(collection, import_correction):
    assert read_row_texts(collection) == []
    import_correction(collection, {"text": "TRIO"})
    assert read_row_texts(collection) == ["TRIO"]


def test_outside_query_and_a_part_of_it_are_read_when_searched(ocr_collection):
    parts = marks.make_text(200, 80, "ALPHA", 70), marks.make_text(200, 320, "OMEGA", 70)
    query = open_query(ocr_collection, marks.render_png(*parts), "query.png")
    assert read_query_texts(ocr_collection, query) == ["ALPHA", "OMEGA"]
    lower_half = query.with_part({"box": [0, 200, 400, 400]})
    assert read_query_texts(ocr_collection, lower_half) == ["OMEGA"]


def test_text_survives_moving_and_removing_a_letter(collection):
    query = load_file_query(collection, collection.directory / "words.png")
    draft = set_text(Draft(query.decomposition).with_all_selected(), "Southern")
    moved = transform_selection(draft, np.array([[1.0, 0, 5], [0, 1, 5]]))
    trimmed = moved.with_selection(frozenset({0})).map_selected_figures(lambda _: [])
    assert [(f.role, f.text) for f in trimmed.decomposition.figures] == [(Role.WORDS, "Southern")]
    too_long = Decomposition((replace(draft.figures[0], text="x" * 501),))
    with pytest.raises(UserError, match="500"):
        from_record(to_record(too_long))
