"""Checks of the controls in a window or dialog, as a screen reader and a keyboard user meet them."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QApplication, QComboBox, QWidget


def list_controls(container):
    """Return the visible widgets of `container` that take the keyboard focus."""
    return [
        widget
        for widget in container.findChildren(QWidget)
        if widget.isVisible() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.focusProxy() is None
    ]


def describe_control(widget):
    return f"{type(widget).__name__} {widget.objectName()!r} in {type(widget.parentWidget()).__name__}"


def get_accessible_name(widget):
    # On some platforms a combo box reports its value as its name.
    if isinstance(widget, QComboBox):
        return widget.accessibleName()
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def list_unnamed_controls(container):
    return [describe_control(widget) for widget in list_controls(container) if not get_accessible_name(widget)]


def list_controls_without_visible_focus(container):
    """Return the enabled controls that look the same with and without the focus."""
    descriptions = []
    for widget in filter(QWidget.isEnabled, list_controls(container)):
        widget.setFocus(Qt.FocusReason.TabFocusReason)
        QApplication.processEvents()
        focused_image = widget.grab().toImage()
        widget.clearFocus()
        if widget.grab().toImage() == focused_image:
            descriptions.append(describe_control(widget))
    return descriptions
