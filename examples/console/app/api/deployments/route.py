from dataclasses import asdict

from starlette.responses import JSONResponse

from ...data import DEPLOYMENTS, deploy


async def GET(request):
    status = request.query_params.get("status")
    return JSONResponse([asdict(each) for each in DEPLOYMENTS if status in (None, each.status)])


async def POST(request):
    try:
        branch = str((await request.json())["branch"])
    except (ValueError, KeyError, TypeError):
        return JSONResponse({"error": 'Send JSON such as {"branch": "main"}.'}, 400)
    return JSONResponse(asdict(deploy(branch)), 201)
