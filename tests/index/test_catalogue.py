from tests.support import marks
from tests.support.exports import import_text
from tmviewer.examination import decision_store, store
from tmviewer.examination.review import toggle_decisions
from tmviewer.examination.search_log import SearchRecord
from tmviewer.register.filters import Filters
from tmviewer.register.lookup import TextLookup
from tmviewer.runtime.job import Job
from tmviewer.search.dispatch import run_search
from tmviewer.search.request import SearchRequest

REGISTER_CSV = """\
File,Application number,Mark name,Nice classes
trio.png,101,Trio Works,9
,555,Orbis,25
,556,,25
late.png,557,Latecomer,9
"""


def test_record_with_wording_and_no_image_is_filing(collection):
    import_text(collection.work, REGISTER_CSV)
    catalogue = collection.get_catalogue()
    assert catalogue.names.tolist() == sorted([*marks.build_small_collection(), "555", "557"])
    assert catalogue.names[~catalogue.has_image].tolist() == ["555", "557"]
    assert [record.name for record in catalogue.get_particulars("555", "")] == ["Orbis"]
    mask = Filters(nice=("25",), exclude_lacking=True).get_allowed_mask(catalogue.register)
    assert catalogue.names[mask].tolist() == ["555"]


def test_filing_joins_its_image_when_that_arrives(collection):
    import_text(collection.work, REGISTER_CSV)
    image = marks.render_png(marks.make_star(200, 200, 150, points=7))
    marks.write_files(collection.directory, {"late.png": image})
    collection.refresh_index(Job())
    catalogue = collection.get_catalogue()
    assert catalogue.find_row("557") is None
    assert catalogue.get_particulars("late.png", marks.compute_sha256(image))[0].number == "557"


def test_filing_without_image_is_cited_in_case_without_image(collection):
    import_text(collection.work, REGISTER_CSV)
    request = SearchRequest(by_image=False, lookup=TextLookup("orbis"))
    search = SearchRecord.from_ranking(request, run_search(collection, request, None, Job()))
    (hit,) = search.hits
    case = store.open_case(collection.work, "", "2027/001", "Orbys")
    citations = [decision_store.Decision(hit.name, hit.sha256, hit.score, None)]
    assert toggle_decisions(collection, case, search, citations).after
    (citation,) = decision_store.list_citations(collection.work, case.id)
    assert (citation.sha256, citation.number, citation.wording) == ("", "555", "Orbis")
    assert store.find_case(collection.work, "", "2027/001").wording == "Orbys"
    assert not toggle_decisions(collection, case, search, citations).after
