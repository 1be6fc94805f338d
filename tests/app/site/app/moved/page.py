from textmcp.app import navigate


def page(params, query):
    navigate(query.get("to", "/moved"))
