import pytest

from tests.support.exports import import_text
from tmviewer.register.lookup import MatchMode, TextLookup

REGISTER_CSV = """\
Application number,Mark name,Owner
1001,Nova Star,Acme Ltd
1002,SUPERNOVA,Zed SA
1003,Novara,Acme Ltd
1004,Niva,Zed SA
2005,Salt and Pepper,Zed SA
2006,AND 1,Müller (Bern) AG
"""


@pytest.fixture
def find_numbers(collection):
    import_text(collection.work, REGISTER_CSV)
    catalogue = collection.get_catalogue()

    def find(text, match=MatchMode.CONTAINED):
        is_found = TextLookup(text, match).compute_scores(catalogue.register) >= 0
        return set(catalogue.names[is_found & ~catalogue.has_image])

    return find


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("nova", "1001 1002 1003"),
        ("nova*", "1001 1003"),
        ("*NOVA", "1001 1002"),
        ("n?va", "1001 1004"),
        ("n*v*a", "1001 1003 1004"),
        ('"nova"', "1001"),
        ("“Nova Star”", "1001"),
        ("nova AND star", "1001"),
        ("niva OR star", "1001 1004"),
        ("nova NOT star", "1002 1003"),
        ("NOT nova", "1004 2005 2006"),
        ("niva OR nova AND star", "1001 1004"),
        ("(niva OR nova) AND NOT (star OR super)", "1003 1004"),
        ("salt and pepper", "2005"),
        ("AND 1", "2006"),
        ('"nova st', ""),
        ('""', ""),
        ("[a-z]+", ""),
    ],
)
def test_expression_selects_filings(find_numbers, text, expected):
    assert find_numbers(text) == set(expected.split())


def test_each_phrase_may_match_another_field(find_numbers):
    assert find_numbers("nova AND acme", MatchMode.ANY) == {"1001", "1003"}
    assert find_numbers("müller (bern)", MatchMode.OWNER) == {"2006"}
    assert find_numbers("2*05", MatchMode.NUMBER) == {"2005"}


def test_exact_mode_matches_pattern_against_whole_name(find_numbers):
    assert find_numbers("n?va", MatchMode.EXACT) == {"1004"}
