"""Shows a curses menu. Enter picks, q quits, and the mouse selects."""

import curses

FRUIT = ["Apple", "Damson", "Medlar", "Quince"]


def main(screen):
    curses.curs_set(0)
    curses.mousemask(curses.ALL_MOUSE_EVENTS)
    curses.mouseinterval(0)
    index, picked = 0, "nothing"
    while True:
        screen.erase()
        screen.box()
        screen.addstr(0, 2, " Orchard ")
        for row, name in enumerate(FRUIT):
            screen.addstr(row + 2, 4, name, curses.A_REVERSE if row == index else 0)
        screen.addstr(7, 2, f"picked {picked}, {screen.getmaxyx()[1]} wide")
        key = screen.getch()
        if key == ord("q"):
            return
        if key == ord("\n"):
            picked = FRUIT[index]
        elif key == curses.KEY_MOUSE:
            index = curses.getmouse()[2] - 2
        index = (index + (key == curses.KEY_DOWN) - (key == curses.KEY_UP)) % len(FRUIT)


curses.wrapper(main)
