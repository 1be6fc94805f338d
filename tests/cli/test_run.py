from tests.support import REPOSITORY, TEXTMCP, python


def test_an_app_directory_in_a_persons_terminal(launch):
    console = REPOSITORY / "examples/console"
    command = [TEXTMCP, "run", console, "--path", "/deployments/dpl_42"]
    terminal = launch(["env", "-u", "TEXTMCP_BRIDGE", *command])
    terminal.wait_for("Deployment dpl_42", timeout_ms=60_000)
    terminal.press("q")
    assert terminal.wait_for(exit=True, timeout_ms=60_000).status == "exited 0"


def test_a_route_from_the_config_and_the_apps_status(launch, tmp_path):
    (tmp_path / "textmcp.toml").write_text('[routes."/[id]"]\nargs = ["{id}"]')
    command = python("import sys; print('order', sys.argv[1]); sys.exit(3)")
    terminal = launch([TEXTMCP, "run", "--path", "/7", "--", *command], use_config=False)
    reply = terminal.wait_for(exit=True, timeout_ms=60_000)
    assert (reply.frame.text, reply.status) == ("order 7", "exited 3")
