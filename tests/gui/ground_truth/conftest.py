import pytest
from PySide6.QtWidgets import QFileDialog

from tests.gui.interactions import show_widget, wait_until_idle
from tmviewer.gui.ground_truth.tab import GroundTruthTab
from tmviewer.gui.session import Mark


@pytest.fixture
def tab(qtbot, session):
    """A standalone tab with trio.png selected and no list."""
    tab = GroundTruthTab(session)
    qtbot.addWidget(tab)
    session.select_mark(
        Mark(session.catalogue.get_sha256(session.catalogue.find_row("trio.png")), "trio.png")
    )
    show_widget(qtbot, tab)
    wait_until_idle(qtbot, session)
    return tab


@pytest.fixture
def stub_file_dialogs(monkeypatch):
    """Return a function that makes the file dialogs return its `path` argument."""

    def set_dialog_path(path):
        for dialog in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(path), ""))
        return path

    return set_dialog_path
