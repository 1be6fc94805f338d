from pathlib import Path

from textmcp import Session

CONSOLE = Path(__file__).parents[2] / "examples" / "console"
PATIENCE = 20_000


def test_a_tour_of_the_console():
    with Session.launch(root=CONSOLE) as app:
        assert app.check_layout(["80x24"]).text == "No findings."
        app.navigate("/deployments", settle_ms=PATIENCE)
        detail = app.press("down down enter", settle_ms=PATIENCE).text
        assert "route: /deployments/dpl_42  (route /deployments/[id])" in detail
        assert 'title: "Deployment dpl_42"' in detail
        assert "focus: log VerticalScroll" in detail

        assert "201" in app.fetch("/api/deployments", method="POST", body='{"branch": "x"}').text
        assert "Building" in app.navigate("/deployments/dpl_45", settle_ms=PATIENCE).text
        assert "/products" not in app.navigate("/logs?q=checkout", settle_ms=PATIENCE).text

        app.navigate("/settings", settle_ms=PATIENCE)
        assert "Saved shop." in app.type("shop", submit=True, settle_ms=PATIENCE).text
        assert "error" not in app.logs().text
