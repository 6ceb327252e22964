import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from tests.support.import_driver import ImportDriver


@pytest.fixture
def driver(user, tmp_path):
    return ImportDriver(user, tmp_path)


@pytest.fixture(autouse=True)
def delete_closed_widgets():
    """A plot that an earlier test closed has an empty scene, and would fail to redraw on a change of theme."""
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
