import gc
import os
import threading
from importlib.resources import files

os.environ["QT_QPA_PLATFORM"] = os.environ.get("UNSEEN_TEST_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Otherwise each of the many processes that the tests start would recompile Unseen.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
if os.name == "nt":
    # On Windows, the offscreen platform finds no fonts and lays out every glyph as a wide box. ziafont bundles one.
    os.environ.setdefault("QT_QPA_FONTDIR", str(files("ziafont") / "fonts"))

import pytest
from PySide6.QtCore import QEvent, QSettings, QStandardPaths


@pytest.fixture(scope="session")
def application(qapp):
    from gui.main_window.app import prepare_application  # noqa: PLC0415 - engine tests do not load the window

    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QStandardPaths.setTestModeEnabled(os.name == "nt")
    prepare_application(qapp)
    yield qapp
    gc.enable()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A temporary home directory for settings, recovery files and shortcuts."""
    directory = tmp_path / "home"
    directory.mkdir()
    for variable, subdirectory in {"HOME": "", "XDG_DATA_HOME": "data", "XDG_CONFIG_HOME": "config"}.items():
        monkeypatch.setenv(variable, str(directory / subdirectory))
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(directory / "config"))
    return directory


@pytest.fixture
def user(application, qtbot, home):
    """A `User` with a new main window. The test fails if the window's worker thread outlives it."""
    from tests.support.user import User  # noqa: PLC0415

    simulated_user = User(qtbot)
    yield simulated_user
    simulated_user.window.close_without_asking()
    simulated_user.window.deleteLater()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [thread for thread in threading.enumerate() if thread.name == "engine"]
