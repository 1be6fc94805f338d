import asyncio

from textual.widgets import Static

from textmcp.app import fetch


async def page(params, query):
    await asyncio.sleep(float(query["seconds"]))
    response = await fetch("/api/orders/tea", "POST", json={"cups": 2}, params={"hot": "yes"})
    return Static(f"{response.status_code} {response.json()}", markup=False)
