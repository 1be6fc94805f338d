"""A fruit stall in curses: the app of docs/tutorial.md."""

import curses

PRICES = {"Apple": 0.50, "Damson": 0.90, "Medlar": 1.20}
FRUITS = list(PRICES)


def stall(screen):
    curses.curs_set(0)
    selected, basket = 0, []
    while True:
        screen.erase()
        screen.addstr(0, 0, "Orchard")
        for index, fruit in enumerate(FRUITS):
            screen.addstr(2 + index, 2, fruit, curses.A_REVERSE if index == selected else 0)
        screen.addstr(6, 0, f"Total: {sum(PRICES[fruit] for fruit in basket):.2f}")
        match screen.getkey():
            case "KEY_DOWN":
                selected = (selected + 1) % len(FRUITS)
            case "KEY_UP":
                selected = (selected - 1) % len(FRUITS)
            case "\n":
                basket.append(FRUITS[selected])
            case "q":
                return


curses.wrapper(stall)
