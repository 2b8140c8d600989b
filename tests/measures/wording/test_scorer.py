import json

import pytest

from tests.support import marks
from tests.support.exports import import_text
from tmviewer.runtime.job import Job
from tmviewer.search.dispatch import run_search
from tmviewer.search.explanation import explain_hit
from tmviewer.search.query import open_query
from tmviewer.search.request import SearchRequest
from tmviewer.search.settings import SearchSettings

SETTINGS = SearchSettings("wording")


@pytest.fixture(autouse=True)
def _small_index(monkeypatch):
    """Make a search depend on the n-gram index, and on several of its blocks."""
    monkeypatch.setattr("tmviewer.measures.wording.scorer.MAX_CANDIDATE_COUNT", 1)
    monkeypatch.setattr("tmviewer.measures.wording.image_index.SLOTS_PER_BLOCK", 4)


def find_conflicts(collection, wording="", image=None):
    request = SearchRequest(SETTINGS, by_image=bool(image), wording=wording)
    hits = run_search(collection, request, image, Job()).get_top_hits(5)
    return [hit.name for hit in hits if hit.score > 0.5]


def test_recognised_text_and_register_wording_are_both_searched(ocr_collection):
    assert find_conflicts(ocr_collection, "Norvern Mils") == ["words.png"]
    import_text(ocr_collection.work, "File,Application number,Mark name\nwords.png,1,Kelvix\n")
    assert find_conflicts(ocr_collection, "Norvern Mils") == ["words.png"]
    assert find_conflicts(ocr_collection, "Kelvix") == ["words.png"]

    image = marks.render_png(marks.make_text(200, 200, "TRYO WORX"))
    query = open_query(ocr_collection, image, "outside.png")
    assert find_conflicts(ocr_collection, image=query) == ["trio-words.png"]
    catalogue = ocr_collection.get_catalogue()
    sha256 = catalogue.get_sha256(catalogue.find_row("trio-words.png"))
    explanation = explain_hit(ocr_collection, query, sha256, SETTINGS)
    assert explanation.sentence.startswith("“TRYO WORX” sounds like “TRIO WORKS”")


def test_transcription_is_searched_without_ocr(collection, run_cli, tmp_path):
    import_text(collection.work, "Application number,Mark name\n1,Tandor\n2,Harbour\n")
    record = json.loads(run_cli("describe", "--json", collection.directory / "words.png").stdout)
    record["figures"][-1]["text"] = "Kelvix"
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    run_cli("corrections", "import", collection.directory, tmp_path / "in.jsonl")
    assert find_conflicts(collection, "Celvix") == ["words.png"]
