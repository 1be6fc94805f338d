"""Shows a curses screen for each case in cases.py. Paste a case's name to see it."""

import curses
import locale
from contextlib import suppress

SENTENCE = "Deliveries leave the orchard at dawn and reach the market before eight"


def put(screen, x, y, text, *style):
    with suppress(curses.error):
        screen.addnstr(y, x, text, max(screen.getmaxyx()[1] - x, 0), *style)


def box(screen, x, y, width, height):
    put(screen, x, y, f"┌{'─' * (width - 2)}┐")
    for row in range(y + 1, y + height - 1):
        put(screen, x, row, f"│{' ' * (width - 2)}│")
    put(screen, x, y + height - 1, f"└{'─' * (width - 2)}┘")


def draw(screen, case):
    rows, cols = screen.getmaxyx()
    screen.erase()
    put(screen, 0, 0, "Orchard")
    match case:
        case "wide":
            put(screen, 20, 2, SENTENCE)
        case "keys":
            put(screen, 0, rows - 1, "  ".join(f"F{key} Order" for key in range(1, 10)))
        case "full":
            put(screen, 0, rows - 1, "  ".join(f"F{key} Order" for key in range(1, 9)))
        case "below":
            put(screen, 2, 28, "[ Save ]")
        case "collide":
            put(screen, 0, rows - 1, SENTENCE)
            put(screen, cols - 20, rows - 1, "Connected to base")
        case "faint":
            curses.init_pair(1, curses.COLOR_YELLOW, curses.COLOR_WHITE)
            put(screen, 2, 2, "Total due", curses.color_pair(1))
        case "frame":
            box(screen, 0, 2, 90, 5)
        case "tall":
            box(screen, 0, 2, 40, 28)
        case "spill":
            box(screen, 0, 2, 30, 5)
            put(screen, 2, 4, SENTENCE)
        case "ragged":
            box(screen, 0, 2, 12, 5)
            put(screen, 0, 4, "│ 梨 pears  │")
        case "crash":
            screen.addstr(26, 0, "Status")
        case "scrolling":
            for y in range(1, rows):
                put(screen, 0, y, f"{y} {SENTENCE * 2}")
        case "modal":
            box(screen, 0, 1, cols // 2, rows - 1)
            box(screen, cols // 2 - 12, 8, 24, 5)
            put(screen, cols // 2 - 8, 10, "Are you sure?")
        case "disabled":
            curses.init_pair(2, 238, curses.COLOR_BLACK)
            put(screen, 2, 2, "Refund", curses.color_pair(2) | curses.A_DIM)


def main(screen):
    case = ""
    while True:
        draw(screen, case)
        if (key := screen.getch()) != curses.KEY_RESIZE:
            screen.nodelay(True)
            case = bytes([key, *iter(screen.getch, -1)]).decode()
            screen.nodelay(False)


locale.setlocale(locale.LC_ALL, "")
curses.wrapper(main)
