"""This module puts a page on the screen, nested inside the widgets of its layout.py files.

Layouts that the new page shares with the previous page stay mounted, and so keep their state.
"""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from pathlib import Path

from textual.widget import Widget

from textmcp.core.route_patterns import Location, Params

from .flexible_calls import call, resolve
from .host_app import HostApp, Outlet
from .link import Link
from .route_files import RouteFile


@dataclass
class MountedLayout:
    file: RouteFile
    params: Params
    outlet: Outlet


class PageMounter:
    def __init__(self, app: HostApp) -> None:
        self._app = app
        self._layouts: list[MountedLayout] = []
        self._changing = asyncio.Lock()

    async def clear(self) -> None:
        async with self._changing:
            self._layouts.clear()
            await self._app.page_screen.outlet.remove_children()

    async def show(
        self, page: Widget, layouts: list[RouteFile], params: Params, location: Location
    ) -> None:
        async with self._changing:
            while len(self._app.screen_stack) > 1:  # The last page may have left dialogs open.
                await self._app.pop_screen()
            with self._app.batch_update():
                outlet = await self._mount_layouts(layouts, params)
                await outlet.show(page)
                for link in self._app.page_screen.query(Link):
                    link.mark_active(location)
                self._focus(outlet)

    async def _mount_layouts(self, files: list[RouteFile], params: Params) -> Outlet:
        """Mount the layouts in `files` that are not yet on screen, each inside the one before.

        Return the innermost `Outlet`, the container into which the page goes.
        """
        mounted, outlet = self._layouts, self._app.page_screen.outlet
        for depth, file in enumerate(files):
            own = {name: params[name] for name in file.pattern.names}
            if depth >= len(mounted) or (mounted[depth].file, mounted[depth].params) != (file, own):
                del mounted[depth:]
                child = Outlet()
                layout = await resolve(call(file.module.layout, child=child, params=own))
                await outlet.show(require_widget(layout, file.path))
                if not child.is_attached:
                    raise ValueError(f"{file.path} must put its child in the widget it returns.")
                mounted.append(MountedLayout(file, own, child))
            outlet = mounted[depth].outlet
        del mounted[len(files) :]
        return outlet

    def _focus(self, outlet: Outlet) -> None:
        """Move the focus to the page's first focusable widget, unless it is in the page already.

        If the page has no such widget, the focus stays in, or goes to, a layout around the page.
        """
        screen = self._app.page_screen
        # `focus_chain` is sorted by position, which Textual may not have computed yet.
        reachable = set(screen.focus_chain)
        in_order = [widget for widget in screen.query("*") if widget in reachable]
        candidates = [widget for widget in in_order if outlet in widget.ancestors] or in_order
        if screen.focused not in candidates:
            screen.set_focus(next(iter(candidates), None), scroll_visible=False)


def require_widget(result: object, file: Path) -> Widget:
    if not isinstance(result, Widget):
        raise TypeError(
            f"{file} returned {type(result).__name__}. Return a widget, such as Static(...)."
        )
    return result
