import asyncio

from starlette.responses import StreamingResponse


async def GET(request):
    async def ticks():
        while True:
            yield "tick "
            if "slow" in request.query_params:
                await asyncio.sleep(3600)

    return StreamingResponse(ticks(), media_type="text/plain")


async def POST(request):
    await asyncio.sleep(3600)
