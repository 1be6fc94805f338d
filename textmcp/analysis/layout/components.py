"""This module finds layout faults in the tree of components (widgets) that an app reports.

docs/protocol.md describes the fields of the tree's nodes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

from textmcp.analysis.box_drawing import Drawing
from textmcp.analysis.layout.borders import damage_to
from textmcp.analysis.layout.faults import EMPTY_REGION, Fault, excerpt, intersection, is_empty
from textmcp.core.formatting import count
from textmcp.core.frame import Frame, Region
from textmcp.core.json_objects import Json


@dataclass(eq=False)
class Component:
    """A `Component` wraps one node of an app's tree, with its ancestors."""

    node: Json
    ancestors: tuple["Component", ...]  # The nearest comes first.

    @property
    def lineage(self) -> tuple["Component", ...]:
        return (self, *self.ancestors)

    @cached_property
    def bounds(self) -> Region:
        """Return the part of the component that shows on the screen."""
        return Region(*self.node.get("bounds") or EMPTY_REGION)

    @cached_property
    def extent(self) -> Region:
        """Return the component's whole area, with any part that is cut off."""
        return Region(*self.node.get("extent") or self.bounds)

    @cached_property
    def text(self) -> str:
        text = str(self.node.get("text", ""))
        return text if _letters(text) else ""

    @cached_property
    def panel(self) -> "Component | None":
        """Return the nearest floating component, such as a modal, among this one and its
        ancestors.
        """
        return next((each for each in self.lineage if each.node.get("floats")), None)

    @property
    def is_focusable(self) -> bool:
        return bool(self.node.get("focusable"))

    @property
    def is_bordered(self) -> bool:
        return bool(self.node.get("bordered"))

    @property
    def is_leaf(self) -> bool:
        return bool(self.text) or not self.node.get("children")

    @property
    def is_disabled(self) -> bool:
        return any(each.node.get("state", {}).get("disabled") for each in self.lineage)

    @property
    def is_hidden_on_purpose(self) -> bool:
        """Tell whether the component is scrolled out of view, or is in a floating panel that is
        closed.
        """
        return bool(self.node.get("scrolled") or (self.panel and is_empty(self.panel.bounds)))

    def __str__(self) -> str:
        label = self.text and excerpt(self.text)
        parts = (self.node.get("id"), self.node.get("type"), label, self.extent)
        return " ".join(str(part) for part in parts if part)


def components_of(node: Json, ancestors: tuple[Component, ...] = ()) -> Iterator[Component]:
    component = Component(node, ancestors)
    yield component
    for child in node.get("children", ()):
        yield from components_of(child, component.lineage)


class TreeCheck:
    """A `TreeCheck` finds the components of an app's tree that are clipped, overlap or
    can't be seen.

    It is given the frames from just before and just after the tree was read. Text counts as shown
    if either frame has it, since a clock may tick between them.
    """

    def __init__(self, components: Sequence[Component], frames: Sequence[Frame]) -> None:
        self._components, self._frames = components, frames
        self._drawing = Drawing(frames[-1])
        self._shown = [each for each in components if not is_empty(each.bounds)]
        self._panels = [each for each in self._shown if each.panel is each]

    def faults(self) -> Iterator[Fault]:
        pairs = self._overlapping()
        yield from (Fault("overlap", f"{one} and {other}") for one, other in pairs)
        overlapping = {each for pair in pairs for each in pair}
        unreachable: set[Component] = set()
        unseen: list[Component] = []
        for component in self._components:
            if component.is_hidden_on_purpose or unreachable.intersection(component.ancestors):
                continue
            is_clear = overlapping.isdisjoint(component.lineage) and not self._is_covered(component)
            if component.is_focusable and self._is_out_of_sight(component, is_clear=is_clear):
                unreachable.add(component)
                yield Fault("unreachable", f"{component} takes focus, but is out of sight")
            elif is_empty(component.bounds):
                if component.text and "extent" in component.node:
                    unseen.append(component)
            elif is_clear:
                yield from self._faults_of(component)
        if unseen:
            more = f", with {count(len(unseen) - 1, 'more text')}" if len(unseen) > 1 else ""
            yield Fault("clipped", f"{unseen[0]} is out of sight{more}")

    def _faults_of(self, component: Component) -> Iterator[Fault]:
        bounds = component.bounds
        is_cut = component.extent != bounds
        if lost := self._lost_text(component):
            yield Fault("clipped", f"{component} loses {excerpt(lost)}")
        elif is_cut and component.is_focusable and self._is_plainly_cut(component):
            yield Fault("clipped", f"{component} shows only {bounds}")
        elif is_cut and component.is_bordered:
            yield Fault("border", f"{component} shows only {bounds}")
        elif component.is_bordered and (damage := damage_to(bounds, self._drawing)):
            yield Fault("border", "{} is broken at {},{}".format(component, *damage[0]))

    def _is_out_of_sight(self, component: Component, *, is_clear: bool) -> bool:
        """Tell whether none of a component shows, or only an edge without its label."""
        if is_empty(component.bounds):
            return "extent" in component.node
        is_cut = is_clear and component.extent != component.bounds
        return is_cut and bool(component.text) and not self._letters_in(component.bounds)[0]

    def _is_plainly_cut(self, component: Component) -> bool:
        """Tell whether a user would notice that a component is cut off.

        That is so if it has a border, or reaches past the edge of the screen.

        A field without a border may be given less room than it asks for, and look whole.
        """
        screen = self._components[0].bounds
        return component.is_bordered or intersection(component.extent, screen) != component.extent

    def _is_covered(self, component: Component) -> bool:
        return any(
            not is_empty(intersection(panel.bounds, component.bounds))
            for panel in self._panels
            if panel not in component.lineage
        )

    def _overlapping(self) -> list[tuple[Component, Component]]:
        """Return the pairs of components that overlap, unless their ancestors already do."""
        solid = [each for each in self._shown if each.text or each.is_focusable or each.is_bordered]
        pairs: list[tuple[Component, Component]] = []
        for one, other in combinations(solid, 2):
            if not self._collide(one, other):
                continue
            if set(product(one.lineage, other.lineage)).isdisjoint(pairs):
                pairs.append((one, other))
        return pairs

    def _collide(self, one: Component, other: Component) -> bool:
        shared = intersection(one.bounds, other.bounds)
        if shared == EMPTY_REGION or one.panel is not other.panel or one in other.ancestors:
            return False
        if any(not each.is_hidden_on_purpose and self._lost_text(each) for each in (one, other)):
            return True
        if one.is_bordered or other.is_bordered:  # Boxes may share a line, or hold a title.
            return min(shared.width, shared.height) > 1
        return one.is_focusable or other.is_focusable

    def _lost_text(self, component: Component) -> str:
        """Return a component's text from the first letter that the screen lacks."""
        if not component.text:
            return ""
        rests = (_unmatched(component.text, each) for each in self._letters_in(component.bounds))
        return min(rests, key=len)

    def _letters_in(self, region: Region) -> list[str]:
        """Return the letters and digits that show in a region, as one string for each frame.

        Frames that are equal in the region's rows give only one string.
        """
        x, y, width, height = region
        return [
            _letters("".join("".join(row.cells(x + width)[x:]) for row in rows))
            for rows in {frame.grid[y : y + height] for frame in self._frames}
        ]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _unmatched(text: str, letters: str) -> str:
    """Return the end of `text` that is missing from `letters`, or "" if nothing is missing.

    For "Save all" and the letters "Savea", that is "ll". The letters must come in the same order.

    Blanks and signs are passed over, since wrapping and borders add and remove them.
    """
    unread = iter(letters.lower())
    for index, char in enumerate(text):
        if char.isalnum() and char.lower()[0] not in unread:  # `in` reads on up to the match.
            return text[index:]
    return ""
