"""The results of a run or a diff, for the terminal, JUnit, GitHub and the browser.

Each is written from the same `Outcome`, so they tell the same story.
"""
