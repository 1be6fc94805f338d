"""Reports what an app is doing from inside its process. See docs/bridge.md.

This package is loaded by path into other people's environments. So it runs on Python 3.9, uses
relative imports, and needs only the standard library and any Textual that the app has imported.
"""
