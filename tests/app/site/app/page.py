from textual.containers import Vertical

from textmcp.app import Link


def page():
    return Vertical(
        Link("[b]Tea[/b]", "/shelf/tea/7?size=big", id="tea"), Link("Lost", "/lost", id="lost")
    )
