"""A server on stdio, written with FastMCP."""

from fastmcp import Context, FastMCP
from mcp.types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult

server = FastMCP("fast")
runs = []


@server.tool
async def greet(context: Context) -> str:
    """Ask in mid-call, after an effect."""
    runs.append(1)
    answer = await context.elicit("Name?", response_type=str)
    return f"{answer.data}, on run {len(runs)}"


@server.tool
async def confirm(context: Context) -> str | InputRequiredResult:
    """Ask in rounds."""
    if context.input_responses:
        return context.input_responses["sure"].action
    form = ElicitRequestFormParams(
        message="Sure?", requested_schema={"type": "object", "properties": {}}
    )
    return InputRequiredResult(input_requests={"sure": ElicitRequest(params=form)})


server.run(show_banner=False)
