"""This ordinary Textual app shows a list, and a line about the chosen item."""

from textual.app import App, ComposeResult
from textual.widgets import Footer, Header, Label, OptionList

COUNT = 400


class Orders(App[None]):
    CSS = "OptionList { height: 1fr; }"
    BINDINGS = (("j", "down", "Next"),)

    def compose(self) -> ComposeResult:
        yield Header()
        yield OptionList(*(f"{n:>4}  {n % 9 + 1} crates of pears" for n in range(COUNT)))
        yield Label(f"Order 0 of {COUNT}")
        yield Footer()

    def action_down(self) -> None:
        self.query_one(OptionList).action_cursor_down()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self.query_one(Label).update(f"Order {event.option_index} of {COUNT}")


if __name__ == "__main__":
    Orders().run()
