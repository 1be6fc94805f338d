"""What `import textmcp` offers is whole, and explains itself."""

import inspect
import typing

import textmcp


def members(owner):
    """Return a class's public methods and properties, as functions."""
    found = {name: getattr(value, "fget", value) for name, value in inspect.getmembers(owner)}
    return {
        name: value
        for name, value in found.items()
        if not name.startswith("_") and (inspect.isfunction(value) or inspect.ismethod(value))
    }


def own_classes(annotation):
    if inspect.isclass(annotation) and annotation.__module__.startswith("textmcp."):
        yield annotation.__name__
    for argument in typing.get_args(annotation):
        yield from own_classes(argument)


def test_every_type_that_is_returned_is_exported():
    results = ("Session", "Reply", "Journal", "Step", "Event", "Terminal", "Frame", "Row")
    annotations = []
    for owner in (getattr(textmcp, name) for name in results):
        annotations += typing.get_type_hints(owner).values()
        annotations += [typing.get_type_hints(f).get("return") for f in members(owner).values()]
    returned = {name for annotation in annotations for name in own_classes(annotation)}
    assert {"Step", "Status", "Run"} <= returned <= set(textmcp.__all__)
    assert all(getattr(textmcp, name).__name__ == name for name in textmcp.__all__)


def test_each_export_and_each_method_of_a_session_has_a_docstring():
    docs = {name: getattr(textmcp, name).__doc__ for name in textmcp.__all__}
    # A dataclass or a named tuple that has none shows its signature.
    assert [name for name, doc in docs.items() if not doc or doc.startswith(f"{name}(")] == []
    assert [name for name, method in members(textmcp.Session).items() if not method.__doc__] == []
