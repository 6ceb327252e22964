"""The menu by which a view shows one session."""

from engine.designs.spatial.sample import SpatialData
from gui.figures.views.context import ViewContext


def add_session_menu(context: ViewContext) -> tuple[int, str]:
    """Return the index of the chosen session, by default the headline's, and its description for a title."""
    timeline = context.result.get_capability(SpatialData).timeline
    if timeline is None:
        return 0, context.result.settings.description
    name = context.add_choice("session", "Session", {name: name for name in reversed(timeline.names)})
    return timeline.names.index(name), f"session {name}"
