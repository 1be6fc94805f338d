"""Each Python that the session starts imports this, which runs `python_startup.py` and then the
environment's own `sitecustomize`.

It must parse, and do no harm, on any version of Python. Nothing else may live in this folder: it is
first on PYTHONPATH, and would shadow the program's own modules.
"""
# ruff: noqa: PTH100, PTH118, PTH120, PTH123, UP036  (pathlib is slow to import, or missing)

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))

if __name__ == "sitecustomize":
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]

    if sys.version_info >= (3, 6):
        from _frozen_importlib_external import SourceFileLoader  # importlib is slow to import.

        startup = type(sys)("_textmcp_startup")
        startup.__file__ = os.path.join(os.path.dirname(HERE), "python_startup.py")
        SourceFileLoader(startup.__name__, startup.__file__).exec_module(startup)
        startup.install()

    problems = os.path.join(os.environ.get("TEXTMCP_PINS", HERE), "problems")
    if sys.version_info < (3, 8) and os.access(problems, os.W_OK):
        with open(problems, "a") as file:
            file.write("The clock and seed are not applied in a Python before 3.8.\n")

    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
