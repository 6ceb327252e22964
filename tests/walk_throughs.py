"""The steps of the walk-throughs in `docs/`, performed in the real window. `./run figures` saves their figures."""

import os
import tempfile

from tests.support.cases import ROOT

DOCS_DIRECTORY = ROOT / "docs"


def follow_student_steps(user, capture):
    """`capture(name, widget)` is called wherever the page has the figure `name`."""
    capture("stadium", user.window)

    user.click_button("Pin")
    user.type_text("marked", "500")
    user.type_text("recaptured", "20")
    capture("stadium-pinned", user.window)

    user.select_tab("German tank")
    user.type_text("serials", "19, 40, 42, 60")
    user.click_button("It starts at 1")
    user.select_view("Population")
    capture("tanks", user.window)


def follow_biologist_steps(user, capture):
    from tests.support.import_driver import ImportDriver  # noqa: PLC0415 - Qt loads after the environment is set

    driver = ImportDriver(user, DOCS_DIRECTORY)
    driver.import_files(DOCS_DIRECTORY / "dormice-simulated.csv", design="robust")
    capture("dormice-import", driver.dialog)

    driver.click_button("Import")
    capture("dormice-trend", user.window)

    user.select_view("Over time")
    user.click_button("Survival")
    capture("dormice-survival", user.window)


def save_figures():
    from PySide6.QtTest import QTest  # noqa: PLC0415
    from PySide6.QtWidgets import QApplication  # noqa: PLC0415

    from gui.main_window.app import prepare_application  # noqa: PLC0415
    from tests.support.user import User  # noqa: PLC0415

    def save_screenshot(name, widget):
        QTest.qWait(200)
        widget.grab().save(str(DOCS_DIRECTORY / "figures" / f"{name}.png"))

    prepare_application(QApplication(["unseen"]))
    for follow_steps in (follow_student_steps, follow_biologist_steps):
        user = User(QTest)
        follow_steps(user, save_screenshot)
        user.window.close_without_asking()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        # A home directory without the user's settings or recovery files.
        os.environ |= {"HOME": home, "XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home}
        save_figures()
