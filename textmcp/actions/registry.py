"""Every action, by its tool's name. What else there is to know of one, its class declares."""

from collections.abc import Mapping

from textmcp.actions import clock, fetch, input, layout, records, routes, screen, tree, waiting
from textmcp.actions.base import Action

Actions = Mapping[str, type[Action]]

ACTIONS: Actions = {
    action.tool: action
    for action in (
        screen.ReadFrame,
        input.Press,
        input.Type,
        input.Paste,
        input.Scroll,
        input.Resize,
        screen.Find,
        waiting.WaitFor,
        records.ReadLogs,
        routes.Reload,
        routes.ListRoutes,
        routes.Navigate,
        tree.InspectTree,
        layout.CheckLayout,
        fetch.Fetch,
        input.Click,
        screen.Screenshot,
        clock.AdvanceClock,
        records.Remark,
    )
}
REPLAYED: Actions = {
    **{name: action for name, action in ACTIONS.items() if action.is_replayed},
    input.RawInput.tool: input.RawInput,
}


def traits_of(tool: str) -> type[Action]:
    """For any step of a journal. One that no action made, such as the launch, has the defaults."""
    return ACTIONS.get(tool) or REPLAYED.get(tool) or Action
