import pytest

from tests.support.exports import import_text
from tmviewer.index.file_table import FileOutcome
from tmviewer.register import filing_table
from tmviewer.register.filters import Filters
from tmviewer.register.joining import join_with_former_names
from tmviewer.register.lookup import MatchMode, TextLookup
from tmviewer.runtime.errors import UserError

STAR, COPY = "star.png", "more/star-copy.png"


@pytest.fixture
def populated_collection(collection):
    import_text(collection.work)
    return collection


def get_passing_names(collection, **raw_values):
    catalogue = collection.get_catalogue()
    return set(
        catalogue.names[Filters.from_input(**raw_values).get_allowed_mask(catalogue.register)]
    )


def test_each_filter_selects_matching_filings(populated_collection):
    def filter_strictly(**typed):
        return get_passing_names(populated_collection, exclude_lacking=True, **typed)

    assert filter_strictly(nice=[9, "03"]) == {"trio.png", "trio-red.png", "dots.png"}
    assert filter_strictly(nice=[9], filed_before="2023-01-02") == {"trio.png"}
    assert filter_strictly(filed_since="2023") == {"trio-red.png"}
    assert filter_strictly(status=["LIVE"]) == {"trio.png", "trio-red.png", "dots.png", COPY}
    assert filter_strictly(status=["not live", "pending"]) == {"trio-framed.png", "trio-red.png"}
    assert filter_strictly(vienna=["26.1"]) == {
        "trio.png",
        "trio-red.png",
        "trio-words.png",
        "dots.png",
    }
    assert filter_strictly(vienna=["260101"]) == set()
    assert filter_strictly(vienna=["26.01.04"]) == {"trio.png"}
    assert filter_strictly(owner="MÜLLER") == {"trio-framed.png"}
    assert filter_strictly(goods="so") == {"trio.png", "dots.png"}


def test_filing_with_missing_field_passes(populated_collection):
    assert {"bars.png", "trio-words.png", "dots.png"} <= get_passing_names(
        populated_collection, nice=[3]
    )
    assert "trio.png" not in get_passing_names(populated_collection, nice=[3])
    assert "trio-words.png" in get_passing_names(populated_collection, vienna=["26.1.4"])
    assert "trio-words.png" not in get_passing_names(populated_collection, vienna=["26.4.1"])


def test_without_particulars_all_filings_pass_with_warning(collection):
    assert len(get_passing_names(collection, nice=[9], status=["live"], owner="a")) == 12
    assert Filters.from_input(nice=[9]).get_warnings(collection.get_catalogue().register)


def test_filings_of_same_file_are_filtered_independently(collection):
    import_text(
        collection.work, "File,Number,Status,Class\nbars.png,1,Live,9\nbars.png,2,Dead,25\n"
    )
    assert get_passing_names(collection, status=["live"], exclude_lacking=True) == {"bars.png"}
    assert not get_passing_names(collection, status=["live"], nice=[25], exclude_lacking=True)


def test_us_design_codes_are_not_vienna_codes(collection):
    import_text(collection.work, "File,Design search code\nbars.png,26.01.04\n")
    assert not get_passing_names(collection, vienna=["26.1.4"], exclude_lacking=True)
    assert get_passing_names(collection, us_codes=["26.01.04"], exclude_lacking=True) == {
        "bars.png"
    }


def test_earlier_priority_counts_as_filed_before(collection):
    import_text(collection.work, "File,Filed,Priority date\nbars.png,2020-05-01,2019-12-01\n")
    assert "bars.png" in get_passing_names(collection, filed_before="2020-01-01")


def test_suggested_codes_filter_without_particulars(collection):
    triangles = get_passing_names(collection, suggested=["26.3"])
    assert {"trio.png", "more/sun.png"} <= triangles
    assert not {"rings.png", "bars.png"} & triangles


def test_facet_counts_respect_other_filters(populated_collection):
    outcome = Filters.from_input(nice=[25], status=["live"]).apply_filters(
        populated_collection.get_catalogue().register
    )
    assert outcome.count_terms("nice") == {"3": 1, "9": 2, "25": 1, "35": 1}
    assert (outcome.count_terms("status")["dead"], outcome.count_terms("status")["live"]) == (2, 1)
    assert outcome.missing_field_count == outcome.passing.sum() - 1


@pytest.mark.parametrize(
    "typed",
    [{"nice": [46]}, {"vienna": ["zzz"]}, {"vienna": ["3.1 AND"]}, {"filed_before": "01/02/2020"}],
)
def test_invalid_value_is_rejected(typed):
    with pytest.raises(UserError):
        Filters.from_input(**typed)


def test_wording_finds_filings_in_any_script(populated_collection):
    def find_names(text, match=MatchMode.ANY):
        catalogue = populated_collection.get_catalogue()
        return set(catalogue.names[TextLookup(text, match).compute_scores(catalogue.register) >= 0])

    assert find_names("00-107", MatchMode.NUMBER) == {"dots.png"}
    assert find_names("muller", MatchMode.OWNER) == {"trio-framed.png"}
    assert find_names("trioworks™", MatchMode.EXACT) == {"trio.png"}
    assert find_names("trio", MatchMode.EXACT) == set()
    assert find_names("ETOIL", MatchMode.CONTAINED) == {"trio-words.png"}
    assert find_names("Trio", MatchMode.NEAR) == {"trio.png", "trio-framed.png"}
    assert find_names("звезды", MatchMode.NEAR) == {STAR}
    assert find_names("すたー", MatchMode.EXACT) == {COPY}
    assert find_names("hexa") == {"more/hexagon.png"}
    assert find_names("%") == set()


def test_filter_on_unimported_field_warns(collection):
    import_text(collection.work, "File,Status\nbars.png,Live\n")
    filters = Filters.from_input(nice=[9], status=["live"])
    (warning,) = filters.get_warnings(collection.get_catalogue().register)
    assert "Nice class" in warning


def test_particulars_are_joined_once_during_indexing(populated_collection, monkeypatch):
    joins = []
    monkeypatch.setattr(
        filing_table,
        "join_with_former_names",
        lambda *arguments: joins.append(arguments) or join_with_former_names(*arguments),
    )
    files, catalogue = populated_collection.index.files, populated_collection.get_catalogue()
    pending = ["dots.png", "trio.png"]
    files.remove_names(pending)
    files.add_paths(pending)
    expected = {"trio-red.png"}
    for name in pending:
        assert (
            get_passing_names(populated_collection, exclude_lacking=True, nice=[9, 3]) == expected
        )
        files.record_outcomes(
            [FileOutcome(name, None, catalogue.get_sha256(catalogue.find_row(name)))]
        )
        expected.add(name)
    assert get_passing_names(populated_collection, exclude_lacking=True, nice=[9, 3]) == expected
    assert len(joins) == 1
