"""This package runs inside a Textual app, and answers the session's requests about that app.

`app_hook` wraps `App.run_async` in an unmodified program, and connects for as long as the app runs.
`app_service` answers each request:

- `state` comes from `pending_work`, which adapts the asyncio tracker in `loop/` to Textual, and
  from `widget_cursor`, which finds the selected row.
- `tree` comes from `widget_tree`, and for `check_layout` also from `widget_geometry`.
- `routes` and `navigate` come from `screen_routes`, or from the router of an app/ directory.

`theme` applies the session's choice of dark or light.
"""
