import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from tests.gui.interactions import NO_MODIFIER, drag_mouse, press_keys, show_widget
from tests.support import marks
from tmviewer.gui.widgets.canvas import Canvas
from tmviewer.imaging.loading import read_picture


@pytest.fixture
def canvas(qtbot):
    canvas = Canvas("Mark")
    qtbot.addWidget(canvas)
    canvas.set_mark(read_picture(marks.render_png(marks.make_circle(120, 260, 80, colour="red"))))
    return show_widget(qtbot, canvas, (400, 300))


def test_mark_is_centred_and_positions_map_to_image_coordinates(canvas):
    assert canvas.to_image(QPointF(200, 150)) == pytest.approx([120, 260], abs=1)
    inside, outside = (canvas.to_view(np.array([x, 260])).toPoint() for x in (195, 205))
    picture = canvas.grab().toImage()
    assert picture.pixelColor(inside).name() == "#ff0000"
    assert picture.pixelColor(outside).name() == "#ffffff"


def test_wheel_zooms_about_cursor(canvas):
    pointer = QPointF(260, 100)
    image_point = canvas.to_image(pointer)
    angle_delta = QPoint(0, 360)
    no_button, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(
        pointer, pointer, QPoint(), angle_delta, no_button, NO_MODIFIER, phase, False
    )
    QApplication.sendEvent(canvas, wheel)
    assert canvas.zoom > 1.5
    assert canvas.to_image(pointer) == pytest.approx(image_point)


def test_drag_and_arrow_keys_pan(canvas):
    image_point = canvas.to_image(QPointF(100, 100))
    drag_mouse(canvas, QPoint(100, 100), QPoint(170, 130))
    assert canvas.to_image(QPointF(170, 130)) == pytest.approx(image_point)
    press_keys(canvas, "Right")
    assert canvas.to_view(image_point).x() < 170
