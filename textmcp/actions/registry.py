"""Every action, by its tool's name. What else there is to know of one, its class declares."""

from collections.abc import Mapping

from textmcp.actions import (
    advance_clock,
    check_layout,
    fetch,
    inspect_tree,
    logs_and_remarks,
    navigate,
    read_screen,
    send_input,
    wait_for,
)
from textmcp.actions.base import Action

Actions = Mapping[str, type[Action]]

ACTIONS: Actions = {
    action.tool: action
    for action in (
        read_screen.ReadFrame,
        send_input.Press,
        send_input.Type,
        send_input.Paste,
        send_input.Scroll,
        send_input.Resize,
        read_screen.Find,
        wait_for.WaitFor,
        logs_and_remarks.ReadLogs,
        navigate.Reload,
        navigate.ListRoutes,
        navigate.Navigate,
        inspect_tree.InspectTree,
        check_layout.CheckLayout,
        fetch.Fetch,
        send_input.Click,
        read_screen.Screenshot,
        advance_clock.AdvanceClock,
        logs_and_remarks.Remark,
    )
}
REPLAYED: Actions = {
    **{name: action for name, action in ACTIONS.items() if action.is_replayed},
    send_input.RawInput.tool: send_input.RawInput,
}


def traits_of(tool: str) -> type[Action]:
    """For any step of a journal. One that no action made, such as the launch, has the defaults."""
    return ACTIONS.get(tool) or REPLAYED.get(tool) or Action
