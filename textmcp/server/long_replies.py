"""This module cuts the middle out of a tool's reply that is too long for an MCP client.

The agent can read the missing part as resources. Otherwise the client would cut the reply itself,
and might drop the screen, which comes last.
"""

# Gemini CLI cuts at 40,000 characters, and Codex at about as many bytes.
MAX_REPLY_BYTES = 36_000
HEAD_BYTES, NOTICE_BYTES = 6000, 400
LINE_BYTES = 4000  # A cut moves this far at most to fall between lines. It is the widest row.
PAGE_URI = "text://cut/"


class Overflow:
    """An `Overflow` shortens tool replies that are too long for an MCP client.

    It keeps the text that it cut from the latest one as numbered pages, which the agent can read.
    """

    def __init__(self) -> None:
        self.pages: dict[str, str] = {}

    def fit(self, text: str) -> str:
        """Return the reply `text` unchanged if it has at most `MAX_REPLY_BYTES` bytes.

        Otherwise return its start and end, with a note between them on how to read the middle.
        """
        data = text.encode(errors="replace")  # JSON cannot carry a lone surrogate.
        if len(data) <= MAX_REPLY_BYTES:
            return data.decode()
        head = _cut_near(data, HEAD_BYTES)
        tail = _cut_near(data, len(data) - MAX_REPLY_BYTES + HEAD_BYTES + NOTICE_BYTES, later=True)
        self.pages, start = {}, head
        while start < tail:
            end = min(_cut_near(data, start + MAX_REPLY_BYTES), tail)
            self.pages[f"{PAGE_URI}{len(self.pages) + 1}"] = data[start:end].decode()
            start = end
        first, *others = self.pages
        where = f"resources {first} to {others[-1]}" if others else f"resource {first}"
        notice = (
            f"… {len(data[head:tail].decode()):,} characters are cut here, as the reply is too"
            f" long. To get them, read the {where}."
            " Or ask for less at a time (scrollback, region, limit, maxDepth), or use find."
        )
        return "\n".join([data[:head].decode().removesuffix("\n"), notice, data[tail:].decode()])


def _cut_near(data: bytes, position: int, *, later: bool = False) -> int:
    """Return an offset near `position` at which to cut the UTF-8 `data`: the start of a line if one
    is close, or else the start of a character.
    """
    if position >= len(data):
        return len(data)
    if later:
        line = data.find(b"\n", position, position + LINE_BYTES) + 1
    else:
        line = data.rfind(b"\n", position - LINE_BYTES, position) + 1
    while data[position] & 0xC0 == 0x80:  # This byte is in the middle of a character.
        position -= 1
    return line or position
