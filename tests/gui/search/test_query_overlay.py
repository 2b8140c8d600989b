from PySide6.QtTest import QTest

from tests.gui.interactions import click_tile, drop_file, wait_until_idle
from tests.support import marks
from tests.support.layouts import generate_ring
from tmviewer.rendering.overlay import LABEL_NAMES
from tmviewer.rendering.overlay_painter import OverlayPainter


def test_overlay_draws_only_salient_layout(qtbot, window, tmp_path):
    canvas = window.collection_view.tabs.get_tab("search").query.canvas
    for dot_count, expected_edge_count in (6, 6), (24, 0):
        spacing = 900 / dot_count
        dots = (
            marks.make_circle(200 + spacing * x, 200 + spacing * y, spacing / 4)
            for x, y in generate_ring(dot_count)
        )
        path = tmp_path / f"ring-{dot_count}.png"
        path.write_bytes(marks.render_png(*dots))
        drop_file(window, path)
        wait_until_idle(qtbot, window.collection_view.session)
        assert len(canvas.decomposition.shapes) == dot_count
        assert len(canvas.graph.edges) == expected_edge_count


def test_short_edges_are_captioned_only_on_hover(qtbot, window, monkeypatch):
    tab = window.collection_view.tabs.get_tab("search")
    click_tile(tab.collection.grid, "dots.png")
    wait_until_idle(qtbot, window.collection_view.session)
    canvas, captions = tab.query.canvas, []
    monkeypatch.setattr(
        OverlayPainter, "draw_caption", lambda _, __, text, *___, **____: not captions.append(text)
    )
    edge = canvas.graph.edges[0]
    canvas.grab()
    assert LABEL_NAMES[edge.label] not in captions
    midpoint = canvas.graph.vertices[list(edge.ends)].mean(axis=0)
    QTest.mouseMove(canvas, canvas.to_view(midpoint).toPoint())
    canvas.grab()
    assert LABEL_NAMES[edge.label] in captions
