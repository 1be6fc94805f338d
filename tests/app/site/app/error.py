from textual.widgets import Static


def page(error):
    return Static(f"sorry: {error}", markup=False)
