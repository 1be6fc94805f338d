"""Measures settling, highlights and live replay on programs that other people wrote.

`programs` loads each program's command and inputs from `programs/*.toml`, and `install` fetches it.
`home` starts it in a throw-away home with a small project to work on. `driving` sends the inputs,
judges each reply by what the journal shows that the program drew next, and replays the session.
`__main__` does that for many programs at once, and prints them as a table with `report`.
`virtual` is a second command, which runs each several times in virtual time with `repeating`.
`layout` is a third, which runs `check_layout` on them. The three share `options`.

Some programs are held aside: no rule may be tuned on them. `held_aside` and `held_aside_virtual`
total those for docs/performance.md.
"""
