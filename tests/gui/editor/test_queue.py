from dataclasses import replace

from PySide6.QtTest import QTest

from tests.gui import interactions
from tests.support import marks
from tests.support.drafts import create_decomposition, create_disc
from tmviewer.decomposition.model import Role
from tmviewer.evaluation import changes, edits
from tmviewer.evaluation.lists import NamedMark
from tmviewer.gui.session import Mark
from tmviewer.measures import features
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import ReviewState


def test_verdict_keys_advance_queue_in_stable_order(driver):
    queue = driver.tab.queue
    order = interactions.get_tile_names(queue.grid)
    interactions.click_tile(queue.grid, order[0])
    for index, key in enumerate(["Return", "W", "D", "S"]):
        assert driver.mark_name == order[index]
        driver.press_keys(key)
    assert driver.mark_name == order[4]
    assert interactions.get_tile_names(queue.grid) == order
    assert queue.progress_label.text() == "3 of 11 done"

    work = driver.session.collection.work
    confirmed, words, drawing, skipped = (
        corrections.load_versions(work, queue.grid.get_tile(index).sha256) for index in range(4)
    )
    assert (confirmed.state, skipped.state) == (ReviewState.CONFIRMED, ReviewState.AUTOMATIC)
    assert [figure.role for figure in words.applied.decomposition.figures] == [Role.WORDS]
    assert [figure.role for figure in drawing.applied.decomposition.figures] == [Role.FIGURE]
    driver.choose_item(queue.state, "Confirmed")
    assert order[0] in interactions.get_tile_names(queue.grid)
    driver.choose_item(queue.state, "Automatic")
    assert interactions.get_tile_names(queue.grid) == order[3:]


def test_confirm_is_ignored_while_next_mark_loads(driver):
    interactions.click_tile(driver.tab.queue.grid, driver.tab.queue.grid.get_tile(0).name)
    driver.wait_until_idle()
    for _ in range(3):
        driver.tab.commands["confirm"].trigger()
    driver.wait_until_idle()
    assert len(corrections.get_review_states(driver.session.collection.work)) == 1


def test_partitions_divide_queue(driver):
    queue = driver.tab.queue
    all_names = interactions.get_tile_names(queue.grid)
    interactions.press_keys(queue.partition_count, "Down")
    driver.wait_until_idle()
    first = interactions.get_tile_names(queue.grid)
    interactions.press_keys(queue.partition_number, "Down")
    driver.wait_until_idle()
    assert 0 < len(first) < len(all_names)
    assert sorted(first + interactions.get_tile_names(queue.grid)) == sorted(all_names)


def test_queue_source_can_be_results_or_list(window_driver):
    session, queue = window_driver.session, window_driver.tab.queue
    star, bars = (
        NamedMark(session.catalogue.get_sha256(session.catalogue.find_row(name)), name)
        for name in ("star.png", "bars.png")
    )
    with changes.begin_edit(session.collection.work) as draft:
        edits.set_list_name(draft, "key", "Stars")
        edits.toggle_judgements(draft, "key", star, [bars], True)
    session.show_tab("search")
    interactions.wait_until(
        window_driver.qtbot, lambda: session.results and session.results.query.name == "trio.png"
    )
    session.show_tab("correct")
    window_driver.wait_until_idle()
    window_driver.choose_item(queue.source, "Search results")
    assert all(name.startswith("trio") for name in interactions.get_tile_names(queue.grid)[:4])
    window_driver.choose_item(queue.source, "List: Stars")
    assert [queue.grid.get_tile(index).sha256 for index in range(queue.grid.count)] == [
        star.sha256,
        bars.sha256,
    ]


def test_pick_alternative_reading_and_reset(driver, monkeypatch):
    alternative, detect = (
        create_decomposition(create_disc(200, 200, 150)),
        features.detect_decomposition,
    )
    monkeypatch.setattr(
        features,
        "detect_decomposition",
        lambda *args, **kwargs: replace(detect(*args, **kwargs), alternatives=(alternative,)),
    )
    driver.session.select_mark(
        Mark("0" * 64, "outside.png", marks.render_png(marks.make_star(200, 200, 150)))
    )
    driver.wait_until_idle()
    automatic, grid = driver.decomposition, driver.tab.readings.grid
    QTest.mouseClick(
        grid.viewport(),
        interactions.LEFT_BUTTON,
        interactions.NO_MODIFIER,
        grid.get_cell_rect(1).center(),
    )
    assert driver.stored_versions.applied.decomposition == driver.decomposition == alternative
    driver.press_keys("Shift+Del")
    assert (driver.decomposition, driver.stored_versions.state) == (
        automatic,
        ReviewState.AUTOMATIC,
    )
    driver.press_keys("J")
    assert driver.decomposition == alternative


def test_nearest_hits_update_after_edit(driver):
    hits = driver.tab.hits

    def get_top_hit():
        return interactions.get_tile_names(hits.grid)[:1]

    hits.show()
    interactions.wait_until(driver.qtbot, get_top_hit)
    assert get_top_hit()[0].startswith("trio-")
    scores = [hits.grid.get_tile(0).score]
    driver.click_points((110, 130))
    driver.press_keys("Del")
    interactions.wait_until(driver.qtbot, lambda: hits.grid.get_tile(0).score not in scores)
    assert hits.grid.get_tile(0).score < scores[0]


def test_opening_other_mark_preserves_queue_cursor(driver):
    grid = driver.tab.queue.grid
    order = [name for name in interactions.get_tile_names(grid) if name != "trio.png"]
    interactions.click_tile(grid, order[1])
    driver.open_mark(order[7])
    driver.press_keys("Return")
    assert driver.mark_name == order[1]


def test_queue_resumes_from_mark_reopened_by_undo(driver):
    grid = driver.tab.queue.grid
    order = interactions.get_tile_names(grid)
    interactions.click_tile(grid, order[0])
    for key in ("Return", "Return", "Ctrl+Z", "Ctrl+Z", "Return"):
        driver.wait_until_idle()
        driver.press_keys(key)
    assert driver.mark_name == order[1]
