"""A server on stdio, written with the official Python SDK."""

from typing import Annotated

from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("official")


class City(BaseModel):
    city: str


class Nights(BaseModel):
    nights: int = 2


def ask_city():
    return Elicit("Where?", City)


def ask_nights():
    return Elicit("How long?", Nights)


@server.tool()
def book(
    where: Annotated[City, Resolve(ask_city)],
    stay: Annotated[Nights, Resolve(ask_nights)],
) -> str:
    """Book a room, after two questions."""
    return f"{stay.nights} nights in {where.city}"


@server.tool()
async def grow(context: Context) -> str:
    """Add a tool."""
    server.add_tool(lambda: "new", name="grown")
    await context.notify_tools_changed()
    return "done"


server.run()
