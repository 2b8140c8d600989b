import pytest

from tests.support import marks
from tests.support.exports import import_text
from tmviewer.examination import batch, store
from tmviewer.examination.application import find_mark_case, load_application
from tmviewer.examination.batch import run_batch
from tmviewer.examination.batch_summary import summarize_case
from tmviewer.examination.search_log import load_searches
from tmviewer.register.related_classes import save_related_classes
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import CancelledError, Job
from tmviewer.search.request import SearchRequest
from tmviewer.search.settings import SearchSettings


def examine_inbox(collection, inbox):
    cases = run_batch(collection, inbox, Job()).cases
    summaries = (summarize_case(collection, case, 20) for case in cases)
    return {summary["number"]: summary for summary in summaries}


def list_similar_numbers(summary):
    return [hit["number"] for hit in summary["hits"] if hit["band"] != "weak"]


def test_search_excludes_later_filings_and_the_application_itself(collection, inbox):
    summaries = examine_inbox(collection, inbox)
    image_numbers = [hit["number"] for hit in summaries["901"]["hits"]]
    assert image_numbers[0] == "101"
    assert "102" not in image_numbers
    assert sorted(list_similar_numbers(summaries["902"])) == ["201", "202", "203", "204"]


def test_related_classes_come_first_and_other_hits_are_labelled(collection, inbox):
    summary = examine_inbox(collection, inbox)["902"]
    assert list_similar_numbers(summary)[-1] == "201"
    labels = {hit["number"]: hit["labels"] for hit in summary["hits"][:4]}
    assert labels == {"201": ["other class"], "202": [], "203": ["dead"], "204": ["own mark"]}
    logged_hits = load_searches(collection.work, store.find_case(collection.work, "", "902").id)[0]
    assert logged_hits.hits[3].name == "201"


def test_edited_class_table_changes_the_order(collection, inbox):
    examine_inbox(collection, inbox)
    save_related_classes(collection.work, {2: [25]})
    assert list_similar_numbers(examine_inbox(collection, inbox)["902"])[-1] == "202"


def test_cases_are_sorted_by_risk(collection, inbox):
    cases = run_batch(collection, inbox, Job()).cases
    assert [case.particulars.number for case in cases] == ["901", "902", "903"]
    assert [case.has_strong_hit for case in cases] == [True, True, False]


def test_second_run_changes_nothing(collection, inbox, monkeypatch):
    summaries = examine_inbox(collection, inbox)
    cases = store.list_cases(collection.work)
    monkeypatch.setattr(batch, "run_search", None)
    assert examine_inbox(collection, inbox) == summaries
    assert store.list_cases(collection.work) == cases


def test_cancelled_batch_resumes(collection, inbox):
    job = Job()
    with pytest.raises(CancelledError):
        run_batch(collection, inbox, job, on_case=lambda _: job.cancel())
    report = run_batch(collection, inbox, Job())
    assert store.list_cases(collection.work) == report.cases
    assert [len(load_searches(collection.work, case.id)) for case in report.cases] == [2] * 3


def test_every_file_is_accounted_for(collection, inbox):
    files = {"broken.png": b"no image", "notes.txt": b"text", "other.xml": b"<a/>"}
    marks.write_files(inbox, files)
    report = run_batch(collection, inbox, Job())
    assert len(report.cases) == 3
    assert sorted(problem.path for problem in report.problems) == sorted(files)


def test_applications_are_compared_with_each_other(collection, inbox):
    (inbox / "more.csv").write_text("Number,Wording,Filing date\n904,Orbulane,2025-01-12\n")
    summaries = examine_inbox(collection, inbox)
    first_hit = summaries["903"]["hits"][0]
    assert (first_hit["number"], first_hit["in_batch"]) == ("904", True)
    assert first_hit["labels"] == ["later"]
    assert summaries["904"]["hits"][0]["number"] == "903"


def test_rerun_takes_inbox_changes_and_keeps_the_examiners(collection, inbox):
    examine_inbox(collection, inbox)
    case = store.find_case(collection.work, "", "903")
    store.save_particulars(collection.work, case, case.particulars._replace(goods="Green tea"))
    table_path = inbox / "list.csv"
    table_path.write_text(table_path.read_text().replace(",30,", ",32,"))
    examine_inbox(collection, inbox)
    application = load_application(collection, store.load_case(collection.work, case.id))
    assert (application.goods, application.nice) == ("Green tea", "32")


def test_each_case_keeps_its_own_settings(collection, inbox):
    first, second, _ = run_batch(collection, inbox, Job()).cases
    settings = SearchSettings(mirrored=False)
    store.save_case_request(collection.work, first.id, SearchRequest(settings))
    run_batch(collection, inbox, Job())
    assert load_searches(collection.work, first.id)[-1].request.settings == settings
    assert load_searches(collection.work, second.id)[-1].request.settings == SearchSettings()


def test_register_update_gives_new_hits(collection, inbox):
    assert not any(hit["new"] for hit in examine_inbox(collection, inbox)["902"]["hits"])
    import_text(collection.work, "Number,Wording,Filing date\n206,Kelvyx,2024-01-01\n")
    hits = examine_inbox(collection, inbox)["902"]["hits"]
    assert [hit["number"] for hit in hits if hit["new"]] == ["206"]


def test_application_in_the_register_has_one_case(collection, tmp_path):
    import_text(collection.work)
    data = marks.build_small_collection()["dots.png"]
    inbox = marks.write_files(tmp_path / "inbox", {"107.png": data})
    (case,) = run_batch(collection, inbox, Job()).cases
    assert find_mark_case(collection, case.sha256, "dots.png") == case
    assert "dots.png" not in [hit.name for hit in load_searches(collection.work, case.id)[0].hits]


def test_oversized_inbox_is_rejected(collection, tmp_path):
    table = "Number,Wording\n" + "".join(f"{number},Mark\n" for number in range(1, 2002))
    inbox = marks.write_files(tmp_path / "inbox", {"list.csv": table.encode()})
    with pytest.raises(UserError, match="from 1 to 2,000"):
        run_batch(collection, inbox, Job())
    assert not store.list_cases(collection.work)
