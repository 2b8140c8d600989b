from PySide6.QtTest import QTest

from tests.gui.interactions import (
    LEFT_BUTTON,
    activate_tile,
    click_tile,
    get_tile_names,
    press_keys,
    wait_until_idle,
)
from tests.support import marks
from tmviewer.examination import store
from tmviewer.examination.search_log import load_searches
from tmviewer.gui.cases.forms import ApplicationDialog, RelatedClassesDialog
from tmviewer.register.fields import Field
from tmviewer.register.filters import Filters


def count_logged_searches(session):
    work = session.collection.work
    return sum(len(load_searches(work, case.id)) for case in store.list_cases(work))


def test_case_searches_earlier_filings_except_itself(tab, examine_inbox, open_case):
    examine_inbox(with_image=True)
    assert get_tile_names(tab.results.grid)[0] == "trio.png"
    assert "trio-red.png" not in get_tile_names(tab.results.grid)
    open_case("902")
    names = get_tile_names(tab.results.grid)
    assert (sorted(names[:3]), names[3]) == (["202", "203", "204"], "201")
    assert not {"205", "902"} & set(names)


def test_settings_and_filters_stay_with_their_case(
    tab, session, examine_inbox, open_case, wait_for_idle
):
    examine_inbox(with_image=True)
    QTest.keyClicks(tab.results.options.measure, "Layout")
    QTest.keyClicks(tab.filters.fields["nice"], "9\r")
    states = []
    for select in (
        lambda: open_case("902"),
        lambda: open_case("901"),
        lambda: click_tile(tab.collection.grid, "dots.png"),
    ):
        if len(states) == 2:
            tab.sources.setCurrentIndex(0)
        select()
        wait_for_idle()
        states.append((session.results.request.settings.measure, session.results.request.filters))
    default_state = "combined", Filters()
    assert states == [default_state, ("layout", Filters(nice=("9",))), default_state]


def test_opening_logs_nothing_until_the_examiner_acts(
    tab, session, examine_inbox, open_case, update_register, decide_hit, wait_for_idle
):
    examine_inbox()
    update_register("Number,Wording,Filing date\n206,Kelvyx,2024-01-01\n")
    search_count = count_logged_searches(session)
    for number in ("902", "903", "902"):
        open_case(number)
    assert count_logged_searches(session) == search_count
    assert tab.case_notices.new_hits.label.text().startswith("1 hit is new")
    tiles = map(tab.results.grid.get_tile, range(tab.results.grid.count))
    assert [tile.name for tile in tiles if "new" in tile.tags] == ["206"]
    decide_hit("206", "D")
    assert count_logged_searches(session) == search_count + 1
    assert not tab.case_notices.new_hits.isVisible()


def test_citation_while_exploring_goes_to_the_application(tab, session, decide_hit, wait_for_idle):
    click_tile(tab.collection.grid, "trio.png")
    wait_for_idle()
    for explored_name, cited_name in ("dots.png", "rings.png"), ("bars.png", "words.png"):
        activate_tile(tab.results.grid, explored_name)  # Without a case, then with one.
        wait_for_idle()
        assert session.results.query.name == explored_name
        decide_hit(cited_name, "C")
        assert tab.case_notices.exploring.isVisible()
        QTest.mouseClick(tab.case_notices.exploring.button, LEFT_BUTTON)
        wait_for_idle()
        assert session.results.query.name == "trio.png"
        assert not tab.case_notices.exploring.isVisible()
    (case,) = store.list_cases(session.collection.work)
    assert (case.query_name, case.citation_count) == ("trio.png", 2)


def test_other_wording_stays_in_the_case_and_out_of_its_documents(
    tab, session, examine_inbox, open_case, save_report, wait_for_idle
):
    examine_inbox()
    open_case("903")
    tab.query.wording_bar.field.selectAll()
    QTest.keyClicks(tab.query.wording_bar.field, "Secretname\r")
    wait_for_idle()
    details = tab.cases.controller.details
    assert (details.case.title, details.search_log[-1].request.wording) == (
        "903 Orbulan",
        "Secretname",
    )
    assert "Secretname" not in save_report("csv").read_text("utf-8")


def test_batch_application_opens_from_the_collection(
    tab, session, examine_inbox, decide_hit, wait_for_idle
):
    examine_inbox({"dots.png": marks.build_small_collection()["dots.png"]})
    tab.sources.setCurrentIndex(0)
    for name in ("bars.png", "dots.png"):
        click_tile(tab.collection.grid, name)
        wait_for_idle()
    assert tab.cases.title.text() == "Case: dots"
    decide_hit("rings.png", "C")
    assert [case.citation_count for case in store.list_cases(session.collection.work)] == [1]


def test_edited_particulars_change_the_search(window, tab, examine_inbox, open_case, wait_for_idle):
    examine_inbox()
    open_case("903")
    press_keys(tab.results.grid, "F2")
    dialog = window.findChild(ApplicationDialog)
    for field, text in (Field.NAME, "Kelvix"), (Field.FILED, "01/02/2016\r"):
        dialog.fields[field].selectAll()
        QTest.keyClicks(dialog.fields[field], text)
    assert "“01/02/2016” is invalid or ambiguous" in dialog.error_notice.label.text()
    dialog.fields[Field.FILED].selectAll()
    QTest.keyClicks(dialog.fields[Field.FILED], "30 June 2015\r")
    wait_for_idle()
    assert sorted(get_tile_names(tab.results.grid)[:2]) == ["201", "203"]
    assert "202" not in get_tile_names(tab.results.grid)
    assert tab.cases.title.text() == "Case: 903 Kelvix"
    assert tab.query.wording_bar.field.text() == "Kelvix"


def test_edited_class_table_reorders_the_hits(window, tab, examine_inbox, open_case, wait_for_idle):
    examine_inbox()
    open_case("902")
    tab.cases.commands["classes"].trigger()
    wait_for_idle()
    dialog = window.findChild(RelatedClassesDialog)
    dialog.table.item(17, 1).setText("")
    dialog.table.item(24, 1).setText("99")
    dialog.accept()
    assert "25 | 99" in dialog.error_notice.label.text()
    dialog.table.item(24, 1).setText("2")
    dialog.accept()
    wait_for_idle()
    assert get_tile_names(tab.results.grid)[3] == "202"


def test_last_case_reopens_at_start(
    qtbot, window, window_factory, collection_directory, examine_inbox, open_case
):
    examine_inbox()
    open_case("902")
    window.close()
    view = window_factory(collection_directory).collection_view
    wait_until_idle(qtbot, view.session)
    assert view.tabs.get_tab("search").cases.isVisible()
    assert view.session.results.request.scope.number == "902"


def test_changed_status_of_a_cited_mark_is_shown_until_noted(
    tab, examine_inbox, open_case, decide_hit, update_register, wait_for_idle
):
    examine_inbox()
    open_case("902")
    decide_hit("202", "C")
    update_register("Number,Status\n202,Expired\n")
    notice = tab.case_notices.status_changes
    assert notice.isVisible()
    assert "202 was “Registered” and is now “Expired”" in notice.label.text()
    QTest.mouseClick(notice.button, LEFT_BUTTON)
    wait_for_idle()
    assert not notice.isVisible()


def test_filter_counts_uncoded_filings_apart(tab, update_register, wait_for_idle):
    update_register("File,Number,Vienna codes\ntrio.png,101,26.1.4\n")
    QTest.keyClicks(tab.filters.fields["vienna"], "3.1.14\r")
    wait_for_idle()
    assert tab.results.grid.count > 0
    assert tab.results.summary.text().startswith("No query: 0 ")
