"""Fixtures for tests of real widgets. `tests/gui/interactions.py` simulates user input."""

import threading

import pytest
from PySide6.QtWidgets import QMessageBox

from tests.gui.interactions import open_window, wait_until_idle
from tmviewer.gui.session import Session
from tmviewer.gui.theme import configure_application


@pytest.fixture(scope="session", autouse=True)
def _configured_application(qapp, _session_user_directories):
    configure_application(qapp)


@pytest.fixture(autouse=True)
def _worker_leak_check():
    yield
    for thread in threading.enumerate():
        if thread.name == "tmviewer worker":
            thread.join(60)
            assert not thread.is_alive()


@pytest.fixture
def session_errors():
    """Errors emitted by the session. A test that expects errors must remove them from the list."""
    errors = []
    yield errors
    if errors:
        raise errors[0]


@pytest.fixture
def session(qtbot, collection, session_errors):
    """A session on the small collection, with no window: for testing a tab or a panel alone."""
    session = Session(collection, collection.get_catalogue())
    session.failed.connect(session_errors.append)
    yield session
    session.close()


@pytest.fixture
def window_factory(qtbot):
    """`window_factory(directory)` opens a main window. A message box left open fails the test."""
    open_windows = []

    def create_window(directory=None):
        open_windows.append(open_window(qtbot, directory))
        return open_windows[-1]

    yield create_window
    open_messages = [
        box.text() + box.detailedText()
        for window in open_windows
        for box in window.findChildren(QMessageBox)
        if box.isVisible()
    ]
    for window in open_windows:
        if window.collection_view:
            window.collection_view.session.unsaved_checks.clear()
        window.close()
        window.deleteLater()
    assert not open_messages


@pytest.fixture
def window(qtbot, window_factory, collection_directory):
    """The main window on the small collection. See `window.collection_view.tabs.get_tab(name)`."""
    window = window_factory(collection_directory)
    wait_until_idle(qtbot, window.collection_view.session)
    return window
