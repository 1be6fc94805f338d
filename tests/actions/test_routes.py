import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textmcp import TextmcpError
from textmcp.project.routes import Routes
from textmcp.project.settings import Route

ROUTES = """
command = [
    "sh", "-c", 'echo "${2:+Order }${2:-Home}"; while read line; do clear; echo "$line"; done', "-",
]

[routes."/orders/[id]"]
args = ["--order", "{id}"]
shows = 'Order (?P<id>.+)'

[routes."/orders/new"]
keys = "N e w enter"
shows = "^New$"
"""


def test_routes_from_the_config(launch, tmp_path):
    (tmp_path / "textmcp.toml").write_text(ROUTES)
    session = launch(path="/orders/1")
    assert session.read_frame().text.startswith("route: /orders/1  (route /orders/[id])\n")
    assert session.navigate("/orders/new").frame.text == "New"
    assert session.navigate("/orders/$(touch%20x);y").frame.text == "Order $(touch x);y"
    assert session.navigate(history="back").route == "/orders/new"
    assert session.navigate("/", replace=True).frame.text == "Home"
    assert session.navigate(history="back").frame.text == "Order 1"
    assert session.type("Order 9", submit=True).route == "/orders/9"
    session.wait_for(href="/orders/9")
    assert session.reload().frame.text == "Order 9"
    assert (
        session.list_routes().text
        == "current: /orders/9\npages:\n  /\n  /orders/[id]\n  /orders/new"
    )
    for path, message in (("/nope", "TX111 No route matches /nope"), ("/orders/--help", "TX101")):
        with pytest.raises(TextmcpError, match=message):
            session.navigate(path)
    with pytest.raises(TextmcpError, match="no page to go back to"):
        session.navigate(history="back")


def test_with_nothing_configured_the_reply_says_how_and_reload_takes_it_up(launch, tmp_path):
    session = launch(["sh", "-c", 'echo "[$0]"; cat'])
    assert "pages:\n  /\n\nThis program has no routes" in session.list_routes().text
    with pytest.raises(TextmcpError, match=r"TX113 .* base_url"):
        session.fetch("/x")
    (tmp_path / "textmcp.toml").write_text('[routes."/[[...path]]"]\nargs = ["/{path}"]')
    session.reload()
    assert session.navigate("/a/b").frame.text == "[/a/b]"


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1))
def test_any_parameter_is_one_argument(value):
    routes = Routes({"/a/[id]": Route(args=["--id={id}"])}, "/")
    assert routes.resolve(f"/a/{quote(value, '')}").args == [f"--id={value}"]


@pytest.fixture
def servers():
    """Start the app's own server, and another that must never be called."""
    calls, done = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            calls.append((self.server.server_port, self.path))
            if self.path == "/hang":
                done.wait()
                return
            targets = {"/here": "/big", "/away": f"http://127.0.0.1:{other.server_port}/"}
            self.send_response(302 if self.path in targets else 200)
            self.send_header("location", targets.get(self.path, ""))
            self.end_headers()
            length = int(self.headers.get("content-length", 0))
            self.wfile.write(
                b"x" * 500 if self.path == "/big" else self.rfile.read(length) or b"hi"
            )
            if self.path == "/stream":
                done.wait()

        do_POST = do_GET

    own, other = (ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2))
    for server in (own, other):
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield own.server_port, other.server_port, calls
    done.set()
    for server in (own, other):
        server.shutdown()
        server.server_close()


def test_fetch_calls_base_url_and_nothing_else(launch, tmp_path, servers, monkeypatch):
    own, other, calls = servers
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{other}")
    (tmp_path / "textmcp.toml").write_text(f'base_url = "http://127.0.0.1:{own}"')
    session = launch(["cat"])
    reply = session.fetch("/echo", method="post", body="quince").text
    assert reply.startswith("200 OK\n")
    assert reply.endswith("\n\nquince")
    assert session.fetch("/here", max_bytes=3).text.endswith("\n\nxxx\n(cut at maxBytes)")
    assert session.fetch("/stream", stream_ms=500).text.endswith("hi\n(cut at streamMs)")
    assert session.fetch("/away").text.startswith("302 Found")
    with pytest.raises(TextmcpError, match="TX105"):
        session.fetch("/hang", timeout_ms=100)
    for path in (f"http://127.0.0.1:{other}/", f"//127.0.0.1:{other}/", f"@127.0.0.1:{other}/"):
        with pytest.raises(TextmcpError, match="TX101 fetch calls only"):
            session.fetch(path)
    with pytest.raises(TextmcpError, match="TX101"):
        session.fetch("/", headers={"a": "b\r\nc: d"})
    assert {port for port, _ in calls} == {own}


def test_a_configured_route_is_matched_as_a_folder_of_app_is(launch, tmp_path):
    (tmp_path / "textmcp.toml").write_text('[routes."/orders/[order-id]"]\nargs = ["{order-id}"]')
    reply = launch(["sh", "-c", 'echo "order $0"; cat']).navigate("/orders/a%20b")
    assert (reply.frame.text, reply.route) == ("order a b", "/orders/a%20b")
