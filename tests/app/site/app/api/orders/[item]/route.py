from starlette.responses import JSONResponse

from ....state import orders

print("imported the orders")


def GET(request):
    return JSONResponse({"orders": len(orders), "by": request.headers.get("x-name")})


async def POST(request):
    orders.append({**request.path_params, **request.query_params, **await request.json()})
    return JSONResponse(orders[-1], 201)


def DELETE(request):
    raise PermissionError("orders are for ever")
