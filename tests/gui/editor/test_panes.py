import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

from tests.gui import interactions
from tests.support import marks
from tmviewer.annotation.exporting import ExportFormat
from tmviewer.decomposition.edits import transforms
from tmviewer.gui import dialogs
from tmviewer.gui.editor.disagreement import DifferenceCanvas
from tmviewer.gui.editor.duplicates import DuplicatesDialog
from tmviewer.gui.editor.figure_delegate import HIDE_BUTTON, LOCK_BUTTON, get_button_rect
from tmviewer.runtime.job import Job
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import Correction, CorrectionStatus, ReviewState

CONFLICTING = CorrectionStatus.CONFLICTING
DISC, TRIANGLE = (110, 130), (290, 160)


def click_widget(widget, position=None):
    position = position or widget.rect().center()
    QTest.mouseClick(widget, interactions.LEFT_BUTTON, interactions.NO_MODIFIER, position)


def delete_figure(driver, point):
    driver.click_points(point)
    driver.press_keys("Del")
    driver.wait_until_idle()


def get_canvas_colour(driver, point):
    return driver.canvas.grab().toImage().pixelColor(driver.to_widget_point(point))


def test_history_restores_version_without_undo_stack(driver):
    delete_figure(driver, DISC)
    first = driver.decomposition
    driver.press_keys("Ctrl+A", "Del")
    driver.tab.undo_stack.clear()
    tab_bar, history = driver.tab.version_tabs.tabBar(), driver.tab.history
    driver.wait_until_idle()
    click_widget(tab_bar, tab_bar.tabRect(1).center())
    driver.wait_until_idle()
    click_widget(
        history.list.viewport(), history.list.visualItemRect(history.list.item(1)).center()
    )
    assert history.preview.decomposition == first
    click_widget(history.restore_button)
    assert driver.stored_versions.applied.decomposition == driver.decomposition == first
    assert history.list.count() == 3
    driver.press_keys("Ctrl+Z")
    assert not driver.stored_versions.applied.decomposition.figures


def test_undo_on_another_mark_is_announced(driver):
    notice = driver.tab.status.undo_notice
    delete_figure(driver, DISC)
    delete_figure(driver, TRIANGLE)
    driver.open_mark("bars.png")
    driver.press_keys("Ctrl+Z")
    assert driver.mark_name == "trio.png"
    assert notice.isVisible()
    assert "Undid “Delete” on another mark, trio.png" in notice.label.text()
    driver.press_keys("Ctrl+Z")
    assert notice.isHidden()


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        (["M"], "at least two shapes"),
        (["U"], "no group"),
        (["I"], "already"),
        (["Esc", "M"], "Nothing is selected"),
        (["Shift+Del"], "automatic reading already"),
    ],
)
def test_edit_without_effect_states_reason(driver, keys, reason):
    driver.click_points(DISC)
    driver.press_keys(*keys)
    assert reason in driver.tab.hint.text()
    assert not driver.tab.undo_stack.count()
    driver.click_points(TRIANGLE)
    assert reason not in driver.tab.hint.text()


def test_region_without_figure_is_highlighted(driver):
    assert not driver.canvas.unassigned_regions
    delete_figure(driver, DISC)
    colour = get_canvas_colour(driver, DISC)
    assert colour.red() - colour.blue() > 100
    assert "1 region in no figure" in driver.tab.hint.text()
    driver.press_keys("Ctrl+Z")
    assert not driver.canvas.unassigned_regions


@pytest.mark.parametrize(("button", "key"), [(HIDE_BUTTON, "Shift+H"), (LOCK_BUTTON, "Shift+L")])
def test_hidden_or_locked_figure_is_not_edited(driver, button, key):
    view = driver.tab.figures.list
    row = [figure.kind for figure in driver.decomposition.figures].index("ellipse")
    position = get_button_rect(view.visualItemRect(view.item(row)), button).center()
    click_widget(view.viewport(), position)
    assert len(driver.canvas.decomposition.figures) == (2 if button == HIDE_BUTTON else 3)
    driver.click_points(DISC)
    assert driver.selected_kinds == []
    driver.press_keys("K")
    driver.drag_through((30, 130), (110, 130), (190, 130))
    assert not driver.tab.undo_stack.count()
    click_widget(view.viewport(), position)
    driver.press_keys("V")
    driver.click_points(DISC)
    driver.press_keys(key, "Ctrl+A", "Del")
    assert driver.figure_summary == [("ellipse", 1, 1)]
    driver.press_keys("Shift+U", "Ctrl+A")
    assert driver.selected_kinds == ["ellipse"]


def test_figure_rows_have_distinct_pictures(driver):
    view = driver.tab.figures.list
    rects = [view.visualItemRect(view.item(row)) for row in range(3)]
    for rect in rects:
        rect.setWidth(44)
    images = [bytes(view.viewport().grab(rect).toImage().constBits()) for rect in rects]
    assert len(set(images)) == 3


def test_comparison_highlights_only_differing_figures(driver):
    driver.press_keys("Ctrl+A")
    shift = transforms.create_translation(np.array([2, 0]))
    other = transforms.transform_selection(driver.editor.draft, shift).decomposition
    driver.press_keys("Esc")
    delete_figure(driver, DISC)
    correction = Correction(other, ReviewState.CORRECTED, "annotator-b", "2025-03-01", "")
    corrections.update_versions(
        driver.session.collection.work,
        [(driver.session.mark.sha256, lambda v: v.add_correction(correction, CONFLICTING))],
    )
    driver.session.decomposition_changed.emit("")
    driver.wait_until_idle()
    driver.press_keys("Return")
    canvases = driver.tab.findChildren(DifferenceCanvas)
    assert [[figure.kind for figure in each.figures] for each in canvases] == [[], ["ellipse"]]
    assert canvases[1].grab().toImage() != canvases[0].grab().toImage()
    canvases[0].window().close()


def test_correction_is_shared_with_near_duplicates(driver, collection_directory):
    session, button = driver.session, driver.tab.hits.duplicates
    page = marks.Image.new("RGB", (900, 800), "white")
    page.paste(marks.Image.open(collection_directory / "trio.png").resize((600, 600)), (200, 100))
    page.save(collection_directory / "rescan.jpg")
    page.save(collection_directory / "copy.png")
    session.collection.refresh_index(Job())
    session.reload_catalogue()
    driver.tab.hits.show()
    driver.open_mark("bars.png")
    driver.open_mark("trio.png")
    delete_figure(driver, DISC)
    expected = driver.decomposition.shapes[0].centre * 1.5 + (200, 100)
    interactions.wait_until(driver.qtbot, button.isVisible)
    click_widget(button)
    dialog = driver.tab.findChild(DuplicatesDialog)
    items = {
        dialog.list.item(row).text(): dialog.list.item(row) for row in range(dialog.list.count())
    }
    assert set(items) == {"rescan.jpg", "copy.png"}
    items["copy.png"].setCheckState(Qt.CheckState.Unchecked)
    click_widget(dialog.buttons.button(QDialogButtonBox.StandardButton.Ok))
    driver.open_mark("rescan.jpg")
    assert len(driver.figure_summary) == 2
    assert driver.decomposition.shapes[0].centre == pytest.approx(expected, abs=2)

    driver.open_mark("copy.png")
    assert len(driver.figure_summary) == 3
    interactions.wait_until(driver.qtbot, button.isVisible)
    click_widget(button)
    assert len(driver.stored_versions.applied.decomposition.figures) == 2
    interactions.activate_window(driver.qtbot, driver.tab)
    driver.press_keys("Ctrl+Z", "Ctrl+Z")
    driver.wait_until_idle()
    assert "Undid “Apply to near-duplicates”" in driver.tab.status.undo_notice.label.text()
    assert len(corrections.get_review_states(session.collection.work)) == 1


def test_menu_exports_standard_formats(window_driver, monkeypatch, tmp_path):
    delete_figure(window_driver, DISC)
    monkeypatch.setattr(dialogs, "choose_output_file", lambda _, __, name, ___: tmp_path / name)
    monkeypatch.setattr(dialogs, "choose_directory", lambda *_: tmp_path / "labelme")
    for export_format, name, content in (
        (ExportFormat.COCO, "corrections.json", '"annotations"'),
        (ExportFormat.SVG, "corrections.svg", "<svg"),
        (ExportFormat.LABELME, "labelme/trio.json", '"imageWidth"'),
    ):
        window_driver.tab.window().collection_view.commands[f"export_{export_format}"].trigger()
        window_driver.wait_until_idle()
        assert content in (tmp_path / name).read_text()
