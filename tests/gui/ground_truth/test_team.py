"""Several assessors: grades, blind judging, adjudication and the comparison of systems."""

from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from tests.gui.interactions import (
    LEFT_BUTTON,
    NO_MODIFIER,
    click_checkbox,
    click_tile,
    click_verdict,
    click_view,
    find_message_box,
    get_tile_grades,
    get_tile_names,
    press_keys,
    wait_until_idle,
)
from tmviewer.examination.decision_store import Decision, Verdict, add_decisions
from tmviewer.examination.store import open_case
from tmviewer.gui.ground_truth.views import CandidateView
from tmviewer.runtime.job import Job


def set_author(qtbot, session, name):
    wait_until_idle(qtbot, session)
    session.collection.work.set_setting("author", name)
    session.author_changed.emit()
    wait_until_idle(qtbot, session)


def evaluate_list(qtbot, session, tab):
    """Click Evaluate, and return the grades that the evaluation used for its first query."""
    QTest.mouseClick(tab.evaluation.evaluate_button, LEFT_BUTTON)
    wait_until_idle(qtbot, session)
    return tab.evaluation.evaluations[0].queries[0].topic.judgements


def get_visible_text(tab):
    grid = tab.candidates.grid
    labels = [label.text() for label in tab.findChildren(QLabel) if label.isVisible()]
    descriptions = [grid.get_tile(index).description for index in range(grid.count)]
    return "\n".join([*labels, *descriptions, grid.accessibleDescription()])


def test_grade_keys_advance_and_select_all_judges_whole_pool(qtbot, session, tab):
    grid, pool = tab.candidates.grid, get_tile_names(tab.candidates.grid)
    click_tile(grid, pool[0])
    for key in "YN210":
        press_keys(grid, key)
    wait_until_idle(qtbot, session)
    assert get_tile_grades(grid) == dict(zip(pool, [1, 0, 2, 1, 0], strict=False))
    assert grid.get_selected_indices() == [5]
    press_keys(grid, "Ctrl+A")
    press_keys(grid, "N")
    wait_until_idle(qtbot, session)
    assert get_tile_grades(grid) == dict.fromkeys(pool, 0)


def test_two_assessors_disagree_and_adjudicate(qtbot, session, tab):
    grid, team = tab.candidates.grid, tab.lists.team
    grades_by_assessor = {
        "assessor-a": {"trio-red.png": 2, "bars.png": 1, "dots.png": 2, "rings.png": 0},
        "assessor-b": {"trio-red.png": 2, "bars.png": 0, "dots.png": 1, "rings.png": 0},
    }
    click_checkbox(team.blind_checkbox)
    for assessor, grades in grades_by_assessor.items():
        set_author(qtbot, session, assessor)
        assert not get_tile_grades(grid)
        for name, grade in grades.items():
            click_verdict(grid, name, grade)
    click_checkbox(team.blind_checkbox)
    set_author(qtbot, session, "adjudicator")
    assert team.agreement_label.text() == (
        "Cohen's kappa 0.27: 2 assessors differ on 2 of 4 shared pairs"
    )

    QTest.mouseClick(team.conflict_button, LEFT_BUTTON)
    assert get_tile_names(grid) == ["bars.png", "dots.png"]
    assert "assessor-a: similar" in tab.candidates.assessments_label.text()
    assert "assessor-b: not relevant" in tab.candidates.assessments_label.text()
    press_keys(grid, "0")
    press_keys(grid, "1")
    wait_until_idle(qtbot, session)
    assert get_tile_grades(grid) == {"bars.png": 0, "dots.png": 1}
    assert not team.conflict_button.isEnabled()

    # Without the adjudications, the higher grades of assessor-a would apply.
    assert evaluate_list(qtbot, session, tab) == grades_by_assessor["assessor-b"]
    tab.evaluation.options.assessor_combo.setCurrentText("The grades of assessor-a")
    assert evaluate_list(qtbot, session, tab) == grades_by_assessor["assessor-a"]
    tab.undo_stack.undo()
    wait_until_idle(qtbot, session)
    assert team.conflict_button.isEnabled()


def test_blind_judging_hides_ranks_and_other_assessors(
    qtbot, session, tab, tmp_path, stub_file_dialogs
):
    grid, pool = tab.candidates.grid, get_tile_names(tab.candidates.grid)
    header = "query,mark,grade,class,assessor,record type\n"
    path = stub_file_dialogs(tmp_path / "theirs.csv")
    path.write_text(
        f"{header}trio.png,dots.png,2,a-class,colleague,\nbars.png,,,a-class,colleague,\n"
        "trio.png,rings.png,1,,colleague,adjudication\nwords.png,,,,colleague,\n"
    )
    tab.lists.commands["import"].trigger()
    wait_until_idle(qtbot, session)
    find_message_box(tab).accept()
    click_verdict(grid, "dots.png", 0)
    wait_until_idle(qtbot, session)
    evaluate_list(qtbot, session, tab)
    click_view(tab, CandidateView.MISSED)
    click_tile(grid, "dots.png")
    secrets = ("colleague", "a-class", "rank ", "Rank ", "kappa", "combined")
    assert sum(secret in get_visible_text(tab) for secret in secrets) >= 5

    click_checkbox(tab.lists.team.blind_checkbox)
    shown_views = set()
    for view in [*CandidateView, CandidateView.POOL]:
        click_view(tab, view)
        wait_until_idle(qtbot, session)
        shown_views.add(tab.candidates.view)
        assert get_tile_grades(grid) == {"dots.png": 0}
        assert not [secret for secret in secrets if secret in get_visible_text(tab)]
    assert shown_views == {CandidateView.POOL, CandidateView.JUDGED, CandidateView.ALL}
    assert get_tile_names(grid) == pool
    query_list = tab.lists.query_list
    assert [query_list.item(row).text() for row in range(3)] == [
        "bars.png",
        "trio.png",
        "words.png",
    ]
    assert not tab.candidates.depth_field.isEnabled()
    assert not tab.evaluation.commands["export-run"].isEnabled()
    press_keys(grid, "Ctrl+M")
    assert tab.candidates.view is CandidateView.POOL

    path.write_text(f"{header}trio.png,dots.png,1,,second colleague,\n")
    tab.lists.commands["import"].trigger()
    wait_until_idle(qtbot, session)
    report = find_message_box(tab)
    assert not report.detailedText()
    report.accept()
    exported_path = stub_file_dialogs(tmp_path / "all.csv")
    tab.lists.commands["export"].trigger()
    wait_until_idle(qtbot, session)
    assert "second colleague" in exported_path.read_text()


def test_imported_run_is_compared_and_its_differences_are_plotted(
    qtbot, session, tab, tmp_path, stub_file_dialogs
):
    stub_file_dialogs(tmp_path / "a.qrels").write_text(
        "trio.png 0 trio-red.png 1\nrings.png 0 words.png 1\n"
    )
    tab.lists.commands["import"].trigger()
    wait_until_idle(qtbot, session)
    find_message_box(tab).accept()
    stub_file_dialogs(tmp_path / "other.run").write_text(
        "trio.png Q0 dots.png 1 1 x\nrings.png Q0 words.png 1 1 x\n"
    )
    tab.evaluation.commands["import-run"].trigger()
    wait_until_idle(qtbot, session)
    results = tab.evaluation.results
    table, plot = results.comparison_table, results.difference_plot
    results.table_tabs.setCurrentWidget(table)
    indices = (table.model().index(row, 0) for row in range(table.model().rowCount()))
    index = next(index for index in indices if index.data() == "other.run")
    table.scrollTo(index)
    QTest.mouseClick(table.viewport(), LEFT_BUTTON, NO_MODIFIER, table.visualRect(index).center())
    qtbot.wait(1)
    assert plot.isVisible()
    assert (plot.comparison.system, plot.query_names) == ("other.run", ["trio.png", "rings.png"])
    position = plot.view.mapFromScene(plot.axes.vb.mapViewToScene(QPointF(0.5, 0)))
    QTest.mouseClick(plot.view.viewport(), LEFT_BUTTON, NO_MODIFIER, position)
    assert tab.candidates.grid.get_tile(0).tags == ("not retrieved",)


def test_filing_without_image_is_judged_and_evaluated(qtbot, session, tab, tmp_path, run_cli):
    (tmp_path / "register.csv").write_text("number,name\n555,Orbis\n556,Kestrel\n")
    run_cli("particulars", session.collection.directory, tmp_path / "register.csv")
    session.particulars_changed.emit()
    wait_until_idle(qtbot, session)
    grid = tab.candidates.grid
    click_view(tab, CandidateView.ALL)
    wait_until_idle(qtbot, session)
    click_tile(grid, "555")
    press_keys(grid, "2")
    wait_until_idle(qtbot, session)
    assert get_tile_grades(grid) == {"555": 2}
    assert not session.collection.refresh_index(Job()).detached
    click_view(tab, CandidateView.JUDGED)
    assert evaluate_list(qtbot, session, tab) == {"555": 2}
    assert (grid.get_tile(0).wording, grid.get_tile(0).tags) == ("Orbis", ())


def test_citations_and_dismissals_of_case_become_judgements(qtbot, session, tab):
    work, catalogue = session.collection.work, session.catalogue
    decisions = [
        Decision(
            name,
            catalogue.get_sha256(catalogue.find_row(name)),
            0.5,
            None,
            author="examiner",
            verdict=verdict,
        )
        for name, verdict in [("trio-red.png", Verdict.CITED), ("dots.png", Verdict.DISMISSED)]
    ]
    add_decisions(work, open_case(work, session.mark.sha256, session.mark.name).id, decisions)

    def accept_dialog():
        if dialog := QApplication.activeModalWidget():
            timer.stop()
            QTest.keyClick(dialog, Qt.Key.Key_Return)

    timer = QTimer(interval=10)
    timer.timeout.connect(accept_dialog)
    timer.start()
    tab.lists.commands["cases"].trigger()
    wait_until_idle(qtbot, session)
    find_message_box(tab).accept()
    assert get_tile_grades(tab.candidates.grid) == {"trio-red.png": 2, "dots.png": 0}
    assert tab.controller.current_list.assessors == ["examiner"]


def test_search_tab_has_judging_controls_only_while_list_is_built(qtbot, window):
    session, tab = window.collection_view.session, window.collection_view.tabs.get_tab("search")
    grid = tab.results.grid
    click_tile(tab.collection.grid, "trio.png")
    wait_until_idle(qtbot, session)
    click_verdict(grid, "bars.png", 1)
    assert not tab.judging.isVisible()
    press_keys(grid, "Ctrl+G")
    click_verdict(grid, "dots.png", 2)
    wait_until_idle(qtbot, session)
    assert (tab.judging.isVisible(), get_tile_grades(grid)) == (True, {"dots.png": 2})
    QTest.mouseClick(tab.judging.finish_button, LEFT_BUTTON)
    assert (tab.judging.isVisible(), get_tile_grades(grid)) == (False, {})
