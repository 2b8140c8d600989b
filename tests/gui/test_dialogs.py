import pytest
from PySide6.QtWidgets import QFileDialog

from tmviewer.gui import dialogs

PNG, SVG = "PNG (*.png)", "SVG (*.svg)"


@pytest.fixture
def save_as(monkeypatch, tmp_path):
    def save_as(entered_name, name_filter):
        monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda *_: (tmp_path / entered_name, name_filter)
        )
        return dialogs.choose_output_file(None, "Export", "plot.png", f"{PNG};;{SVG}")

    return save_as


@pytest.mark.parametrize(
    ("entered_name", "name_filter", "expected_name"),
    [("mine", SVG, "mine.svg"), ("No. 12", PNG, "No. 12.png"), ("mine.SVG", PNG, "mine.SVG")],
)
def test_output_file_gets_suffix_of_selected_filter(
    save_as, entered_name, name_filter, expected_name
):
    assert save_as(entered_name, name_filter).name == expected_name


def test_appended_suffix_requires_overwrite_confirmation(save_as, monkeypatch, tmp_path):
    (tmp_path / "mine.png").touch()
    monkeypatch.setattr(dialogs, "confirm_action", lambda *_: False)
    assert save_as("mine", PNG) is None
