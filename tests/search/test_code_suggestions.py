import pytest

from tests.benchmarks.depicted_codes import measure_hit_rates
from tests.support.exports import import_text
from tmviewer.examination.audit_table import summarize_report
from tmviewer.examination.report import compile_report
from tmviewer.index.collection import update_indexes
from tmviewer.measures.subject.titles import load_subjects
from tmviewer.register.classification import get_parent_code, load_shipped_classification
from tmviewer.register.fields import Field
from tmviewer.runtime.job import Job
from tmviewer.search.code_suggestions import (
    CODED_FIELDS,
    is_depicted_code,
    rank_codes,
    suggest_depicted_codes,
)
from tmviewer.search.query import load_file_query


def enable_concepts(collection, model_directory=None):
    collection.model_passes["concept"].enable_model(Job(), model_directory)
    update_indexes(collection, Job())


def list_codes(collection, name, field=Field.VIENNA):
    query = load_file_query(collection, collection.directory / name)
    suggestions = suggest_depicted_codes(collection, query.whole_mark, query.sha256, Job())
    return [code for each in suggestions if each.field is field for code in each.titles]


@pytest.mark.parametrize("field", CODED_FIELDS)
def test_shipped_embeddings_cover_shipped_titles(field):
    titles, subjects = load_shipped_classification(field).titles, load_subjects(field)
    leaf_codes = filter(is_depicted_code, titles.keys() - set(map(get_parent_code, titles)))
    expected = {code: titles[code] for code in leaf_codes}
    assert dict(zip(subjects.codes, subjects.titles, strict=True)) == expected


def test_nothing_is_suggested_without_concept_model(collection):
    assert list_codes(collection, "star.png") == []


def test_division_gives_way_to_voted_section():
    ranked = rank_codes({"03.01": 0.7, "05.03": 0.3}, {"03.01.02": 0.2, "24.11.01": 0.01})
    assert ranked == ["03.01.02", "05.03", "24.11.01"]


def test_other_filings_vote_for_depicted_codes(collection, fake_model):
    import_text(collection.work, 'file,US design codes\nstar.png,"03.01.02, 26.01.01"\n')
    enable_concepts(collection)
    codes = list_codes(collection, "dots.png", Field.US_CODES)
    assert "03.01.02" in codes
    assert "26.01.01" not in codes
    assert "03.01.02" not in list_codes(collection, "star.png", Field.US_CODES)


def test_benchmark_counts_a_code_that_another_filing_has(collection, fake_model):
    import_text(collection.work, "file,US design codes\nstar.png,03.01.02\ndots.png,03.01.02\n")
    enable_concepts(collection)
    assert measure_hit_rates(collection)[Field.US_CODES, "section"] == [True] * 2


def test_report_lists_suggested_codes(collection, fake_model):
    enable_concepts(collection)
    query = load_file_query(collection, collection.directory / "star.png")
    summary = dict(summarize_report(compile_report(collection, query, None, None, Job())))
    lines = summary["Suggested Vienna codes for what is depicted"].splitlines()
    assert [line.split()[0] for line in lines] == list_codes(collection, "star.png")


def test_titles_suggest_codes_without_coded_filings(collection, real_model):
    enable_concepts(collection, real_model)
    assert any(code.startswith("1.1.") for code in list_codes(collection, "star.png")[:2])
    assert list_codes(collection, "star.png", Field.US_CODES) == []
