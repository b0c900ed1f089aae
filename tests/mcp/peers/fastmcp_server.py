"""A server on stdio, written with FastMCP."""

from datetime import timedelta

from fastmcp import Context, FastMCP
from fastmcp.utilities.tasks import TaskConfig
from fastmcp_tasks import TasksExtension
from mcp.types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult

server = FastMCP("fast")
server.add_extension(TasksExtension(url="memory://"))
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


@server.tool(task=TaskConfig(mode="required", poll_interval=timedelta(milliseconds=50)))
async def double(number: int) -> int:
    """Run only as a task."""
    return 2 * number


server.run(show_banner=False)
