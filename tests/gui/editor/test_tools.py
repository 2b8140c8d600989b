import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.gui import interactions
from tests.support.drafts import compute_bounds
from tmviewer.decomposition.model import Kind, Label, Role

approx = pytest.approx
DISC, TRIANGLE, BAR, BACKGROUND = (110, 130), (290, 160), (170, 300), (340, 250)
DISC_BOX, BAR_BOX = [40, 60, 180, 200], [45, 265, 295, 335]
TRIO = [("ellipse", 1, 1), ("rectangle", 1, 1), ("triangle", 1, 1)]


def test_tool_shortcuts_are_unique_and_in_tooltips(window_driver):
    window = window_driver.tab.window()
    commands = window_driver.tab.commands
    for name, action in commands.specs.items():
        if action.group:
            assert f"({action.shortcut})" in commands[name].toolTip()
    actions = {*window_driver.tab.actions(), *window.actions(), *window.collection_view.actions()}
    keys = [key.toString() for action in actions for key in action.shortcuts()]
    assert len(keys) == len(set(keys))


def test_click_shift_click_and_rubber_band_select(driver):
    driver.click_points(DISC)
    assert driver.selected_kinds == ["ellipse"]
    driver.click_points(BAR, shift=True)
    assert driver.selected_kinds == ["ellipse", "rectangle"]
    driver.click_points(DISC, shift=True)
    assert driver.selected_kinds == ["rectangle"]
    driver.click_points(BACKGROUND)
    assert driver.selected_kinds == []
    driver.drag_through((375, 230), (200, 200), (30, 50))
    assert driver.selected_kinds == ["ellipse", "triangle"]
    assert not driver.tab.undo_stack.count()


def test_second_click_cycles_selection_and_rubber_band_works_inside_frame(driver):
    driver.open_mark("trio-framed.png")
    driver.click_points(DISC)
    driver.click_points(DISC)
    assert compute_bounds(driver.selected_shape)[2] > 380
    driver.press_keys("Esc")
    driver.drag_through((28, 40), (195, 215))
    assert driver.selected_kinds == ["ellipse"]


def test_drag_previews_layout_and_is_single_undo_step(driver):
    before = driver.decomposition
    driver.drag_through(DISC, (120, 150), (140, 170), release=False)
    assert np.linalg.norm(driver.canvas.graph.vertices - (140, 170), axis=1).min() < 3
    assert driver.decomposition == before
    QTest.mouseRelease(
        driver.canvas,
        interactions.LEFT_BUTTON,
        interactions.NO_MODIFIER,
        driver.to_widget_point((140, 170)),
    )
    assert driver.selected_shape.centre == approx([140, 170], abs=3)
    driver.press_keys("Ctrl+Z")
    assert driver.decomposition == before


def test_escape_cancels_drag(driver):
    before = driver.decomposition
    driver.drag_through(DISC, (140, 170), release=False)
    driver.press_keys("Esc")
    QTest.mouseRelease(
        driver.canvas,
        interactions.LEFT_BUTTON,
        interactions.NO_MODIFIER,
        driver.to_widget_point((140, 170)),
    )
    assert driver.decomposition == driver.canvas.decomposition == before


def test_handles_resize_and_rotate_and_result_is_saved(driver):
    driver.click_points(BAR)
    driver.drag_through((295, 335), (320, 330), (345, 345))
    assert compute_bounds(driver.selected_shape) == approx([45, 265, 345, 345], abs=3)
    centre = driver.selected_shape.centre
    driver.drag_through(driver.canvas.tool.get_handles()[-1], centre + np.array([60, -60]))
    rotated = driver.selected_shape
    assert rotated.centre == approx(centre, abs=0.1)
    assert np.ptp(rotated.points, axis=0) == approx([380 / np.sqrt(2)] * 2, abs=12)
    assert rotated in driver.stored_versions.applied.decomposition.shapes


def test_consecutive_nudges_are_single_undo_step(driver):
    driver.click_points(DISC)
    before = driver.selected_shape
    driver.press_keys("Right", "Right", "Shift+Down")
    assert driver.selected_shape.centre - before.centre == approx(
        np.array([2, 10]) * driver.canvas.pixel_size, abs=0.01
    )
    driver.press_keys("Ctrl+Z")
    assert driver.selected_shape == before
    assert not driver.stored_versions.corrections


def test_duplicate_and_delete(driver):
    driver.click_points(DISC)
    driver.press_keys("Ctrl+D")
    assert driver.figure_summary == [TRIO[0], *TRIO]
    driver.press_keys("Ctrl+A", "Del")
    assert driver.figure_summary == []
    driver.press_keys("Return")
    assert driver.mark_name == "trio.png"


@pytest.mark.parametrize(
    ("key", "drag_points", "kind", "expected_box"),
    [
        ("E", [(48, 52), (172, 208)], Kind.ELLIPSE, DISC_BOX),
        ("R", [(38, 272), (303, 328)], Kind.RECTANGLE, BAR_BOX),
        ("T", [(222, 58), (356, 199)], Kind.TRIANGLE, [216, 65, 364, 192]),
    ],
)
def test_approximate_drags_snap_to_ink(driver, key, drag_points, kind, expected_box):
    driver.press_keys("Ctrl+A", "Del", key)
    driver.drag_through(*drag_points)
    assert driver.selected_shape.kind is kind
    assert compute_bounds(driver.selected_shape) == approx(expected_box, abs=3)
    driver.press_keys("Shift+Q")
    driver.drag_through(*drag_points)
    assert compute_bounds(driver.selected_shape) == approx(np.ravel(drag_points), abs=1.5)
    driver.press_keys("Q")
    assert compute_bounds(driver.selected_shape) == approx(expected_box, abs=3)


def test_clicks_add_polygon_vertices_and_enter_finishes(driver):
    driver.open_mark("more/hexagon.png")
    driver.press_keys("Ctrl+A", "Del", "P")
    driver.click_points((203, 45), (333, 123), (335, 275), (150, 200))
    driver.press_keys("Backspace")
    driver.click_points((197, 355), (66, 277), (65, 125))
    driver.press_keys("Return")
    assert driver.mark_name == "more/hexagon.png"
    assert driver.selected_shape.kind is Kind.CONVEX_POLYGON
    assert np.linalg.norm(driver.selected_shape.paths[0] - 200, axis=1) == approx([160] * 6, abs=4)


def test_polylines_are_clicked_or_drawn_freehand(driver):
    driver.press_keys("L")
    driver.click_points((60, 230), (200, 225))
    driver.click_twice((330, 240))
    assert driver.selected_shape.paths[0] == approx(
        np.array([(60, 230), (200, 225), (330, 240)]), abs=2
    )
    driver.drag_through((320, 270), (360, 270), (360, 320), (340, 290), (320, 320), (321, 272))
    assert driver.selected_shape.kind is Kind.POLYLINES
    assert (driver.selected_shape.paths[0][0] == driver.selected_shape.paths[0][-1]).all()


def test_fill_tool_creates_shape_from_region(driver):
    driver.press_keys("Ctrl+A", "Del", "A")
    driver.click_points(DISC, TRIANGLE, BACKGROUND, BAR, DISC)
    assert driver.figure_summary == TRIO


def test_vertices_are_moved_added_nudged_and_removed(driver):
    driver.click_twice(BAR)
    driver.drag_through((295, 335), (320, 340))
    driver.drag_through((170, 265), (170, 235))
    assert (driver.selected_shape.kind, len(driver.selected_shape.paths[0])) == (
        Kind.CONVEX_POLYGON,
        5,
    )
    driver.press_keys("Shift+Up")
    assert compute_bounds(driver.selected_shape)[1:3] == approx(
        [235 - 10 * driver.canvas.pixel_size, 320], abs=2
    )
    driver.press_keys("Del")
    driver.click_points((45, 265))
    driver.press_keys("Del")
    assert driver.selected_shape.kind is Kind.TRIANGLE


def test_kind_and_role_are_set_by_key_or_in_the_pane(driver):
    pane = driver.tab.figures
    row = [figure.kind for figure in driver.decomposition.figures].index(Kind.ELLIPSE)
    position = pane.list.visualItemRect(pane.list.item(row)).center()
    QTest.mouseClick(
        pane.list.viewport(), interactions.LEFT_BUTTON, interactions.NO_MODIFIER, position
    )
    interactions.press_keys(pane.kind, "Down")
    assert driver.selected_kinds == ["rectangle"]
    driver.press_keys("1", "F")
    assert compute_bounds(driver.selected_shape) == approx(DISC_BOX, abs=2)
    assert pane.list.item(row).text() == "Ellipse, frame"
    interactions.press_keys(pane.role, "Down")
    assert driver.decomposition.figures[row].role is Role.WORDS


def test_right_click_selects_and_opens_context_menu(driver):
    position = driver.to_widget_point(DISC)
    click = QContextMenuEvent(
        QContextMenuEvent.Reason.Mouse, position, driver.canvas.mapToGlobal(position)
    )
    QApplication.sendEvent(driver.canvas, click)
    menu = QApplication.activePopupWidget()
    menu_position = menu.actionGeometry(driver.tab.commands["delete"]).center()
    QTest.mouseClick(menu, interactions.LEFT_BUTTON, interactions.NO_MODIFIER, menu_position)
    assert driver.figure_summary == TRIO[1:]


def test_space_drag_pans_without_editing(driver):
    start = driver.to_widget_point(DISC)
    QTest.keyPress(driver.canvas, Qt.Key.Key_Space)
    interactions.drag_mouse(driver.canvas, start, start + QPoint(40, 30))
    assert driver.to_widget_point(DISC) == start + QPoint(40, 30)
    assert not driver.tab.undo_stack.count()


def test_merge_reverses_stroke_split(driver):
    driver.press_keys("K")
    driver.drag_through((150, 245), (150, 300), (150, 342))
    assert driver.figure_summary == [*TRIO[:2], *TRIO[1:]]
    driver.click_points((90, 300))
    driver.click_points((220, 300), shift=True)
    driver.press_keys("M")
    assert driver.figure_summary == TRIO
    assert compute_bounds(driver.selected_shape) == approx(BAR_BOX, abs=2)


@pytest.mark.parametrize(
    ("name", "key", "grouped"),
    [("dots.png", "N", ("ellipse", 1, 9)), ("rings.png", "Y", ("ellipse", 3, 1))],
)
def test_grouping_and_ungrouping(driver, name, key, grouped):
    driver.open_mark(name)
    driver.press_keys("Ctrl+A", "U")
    singles = [("ellipse", 1, 1)] * (grouped[1] * grouped[2])
    assert driver.figure_summary == singles
    driver.press_keys(key)
    assert driver.figure_summary == [grouped]


def test_rubber_band_and_shortcuts_separate_figure_from_text(driver):
    driver.open_mark("trio-words.png")
    driver.press_keys("Ctrl+A", "I", "U", "Esc")
    driver.drag_through((380, 360), (25, 45))
    driver.press_keys("M", "Z", "O")
    assert sorted(figure.role for figure in driver.decomposition.figures) == [
        Role.FIGURE,
        Role.WORDS,
    ]
    driver.press_keys("R")
    driver.open_mark("trio.png")
    assert driver.tab.commands["select"].isChecked()


def test_split_reverses_one_drawing_verdict(driver):
    driver.press_keys("D")
    driver.open_mark("trio.png")
    assert driver.figure_summary == [("polylines", 1, 1)]
    driver.press_keys("Ctrl+A", "X")
    assert driver.figure_summary == TRIO


def test_edges_are_removed_added_and_relabelled(driver):
    def get_edge_label():
        graph = driver.canvas.graph
        ends = sorted(np.linalg.norm(graph.vertices - p, axis=1).argmin() for p in (DISC, TRIANGLE))
        return graph.labels.get(tuple(ends))

    driver.press_keys("G")
    driver.click_points((200, 140))
    driver.press_keys("Del")
    assert (get_edge_label(), driver.figure_summary) == (None, TRIO)
    driver.drag_through(DISC, TRIANGLE)
    assert get_edge_label() is Label.EAST_WEST
    driver.press_keys("7")
    assert get_edge_label() is Label.CIRCLE
    interactions.press_keys(driver.tab.figures.label, "Up")
    driver.press_keys("V")
    driver.drag_through(DISC, (100, 120))
    assert get_edge_label() is Label.TRIANGLE
    assert [edit.label for edit in driver.stored_versions.applied.decomposition.edge_edits] == [
        get_edge_label()
    ]
