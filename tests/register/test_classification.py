import pytest

from tmviewer.decomposition.vienna import VIENNA_CODES
from tmviewer.register.classification import (
    CLASSIFIED_FIELDS,
    get_parent_code,
    load_shipped_classification,
)
from tmviewer.register.fields import Field


@pytest.mark.parametrize("field", CLASSIFIED_FIELDS)
def test_shipped_classification_has_every_category_and_parent(field):
    codes = load_shipped_classification(field).list_codes()
    categories = [int(code) for code in codes if "." not in code]
    assert categories == list(range(1, 46 if field is Field.NICE else 30))
    assert {get_parent_code(code) for code in codes} - {""} <= set(codes)


def test_every_suggested_code_has_a_title():
    assert set(VIENNA_CODES) <= set(load_shipped_classification(Field.VIENNA).titles)


def test_code_without_title_is_described_by_its_division():
    vienna = load_shipped_classification(Field.VIENNA)
    assert vienna.format_code("3.1.1") == "3.1.1 A lion"
    assert vienna.format_code("24.9.24") == "24.9.24 (in Crowns)"
    assert vienna.format_code("77.1") == "77.1"


@pytest.mark.parametrize(
    ("keywords", "expected", "unexpected"),
    [
        ("lion", "3.1.1", "3.1.6"),
        ("LIONS", "3.1.2", "3.1.6"),
        ("winged lion", "4.3.1", "3.1.1"),
        ("butterflies", "3.13.1", "3.13.4"),
        ("leaf", "5.3", "5.1"),
        ("ant", "3.13.16", "3.2.1"),
    ],
)
def test_keyword_search_matches_whole_words_in_either_number(keywords, expected, unexpected):
    codes = load_shipped_classification(Field.VIENNA).find_codes(keywords)
    assert expected in codes
    assert unexpected not in codes
