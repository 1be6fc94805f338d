from urllib.parse import quote

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from textmcp.core.route_patterns import Location, RoutePattern


def pattern(text):
    return RoutePattern(filter(None, text.split("/")))


def match(text, href):
    return pattern(text).match(Location.parse(href).parts)


@pytest.mark.parametrize(
    ("folders", "href", "params"),
    [
        ("", "/", {}),
        ("", "/a", None),
        ("(shop)/cart", "/cart/", {}),
        ("orders/[id]", "/orders/a%2Fb%20c?x=1", {"id": "a/b c"}),
        ("orders/[id]", "/orders", None),
        ("orders/[id]", "/orders/7/items", None),
        ("docs/[...slug]", "/docs/a/b", {"slug": ["a", "b"]}),
        ("docs/[...slug]", "/docs", None),
        ("[lang]/[[...slug]]", "/en", {"lang": "en", "slug": []}),
        ("[lang]/[[...slug]]", "/", None),
    ],
)
def test_matching(folders, href, params):
    assert match(folders, href) == params


def test_the_more_exact_pattern_ranks_first():
    in_order = ["a", "a/b", "a/[x]", "a/[...x]", "a/[[...x]]", "[x]/b", "[...x]"]
    ranks = [pattern(text).rank for text in in_order]
    assert ranks == sorted(set(ranks))


@pytest.mark.parametrize(
    ("folders", "complaint"),
    [("[id", "not a segment"), ("[...a]/b", "must be the last"), ("[id]/[id]", "same parameter")],
)
def test_impossible_folders_are_refused(folders, complaint):
    with pytest.raises(ValueError, match=complaint):
        pattern(folders)


@pytest.mark.parametrize(
    ("href", "resolved"),
    [("8", "/orders/8"), ("../cart", "/cart"), ("?tab=2#top", "/orders/7?tab=2"), ("/../..", "/")],
)
def test_hrefs_resolve_as_in_a_browser(href, resolved):
    assert str(Location.parse(href, "/orders/7?tab=1")) == resolved


@pytest.mark.parametrize("href", ["https://shop.example/", "//shop.example/cart"])
def test_another_origin_is_refused(href):
    with pytest.raises(ValueError, match="outside this app"):
        Location.parse(href)


def test_a_repeated_query_name_is_a_list():
    assert Location.parse("/?a=1&b=&c=x+y&a=2").query == {"a": ["1", "2"], "b": "", "c": "x y"}


values = st.text(min_size=1, max_size=8).filter(lambda text: text not in (".", ".."))


@seed(1)
@settings(database=None, deadline=None)
@given(st.lists(st.tuples(st.booleans(), values), max_size=4), st.lists(values, max_size=3))
def test_a_path_built_from_params_gives_them_back(segments, rest):
    folders, parts, params = ["(group)"], [], {"rest": rest}
    for index, (is_dynamic, value) in enumerate(segments):
        folders.append(f"[p{index}]" if is_dynamic else "fixed")
        parts.append(value if is_dynamic else "fixed")
        if is_dynamic:
            params[f"p{index}"] = value
    href = "/" + "/".join(quote(part, safe="") for part in parts + rest)

    assert match("/".join([*folders, "[[...rest]]"]), href) == params
    assert (match("/".join([*folders, "[...rest]"]), href) is not None) == bool(rest)
    assert (match("/".join(folders), href) is None) == bool(rest)
