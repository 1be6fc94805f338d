from dataclasses import asdict

from starlette.responses import JSONResponse

from ....data import find


async def GET(request):
    deployment = find(request.path_params["id"])
    if deployment is None:
        return JSONResponse({"error": "There is no such deployment."}, 404)
    return JSONResponse(asdict(deployment))
