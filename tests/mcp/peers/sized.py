"""An MCP server on stdio, as large as it is told to be.

Its arguments are its number of tools, its number of pages, and the length of each name.
"""

import json
import sys

TOOLS, PAGES, NAME_LENGTH = map(int, sys.argv[1:])


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def list_tools(request, page):
    names = [str(n).rjust(NAME_LENGTH, "t") for n in range(TOOLS if page == 1 else 0)]
    more = {"nextCursor": str(page + 1)} if page < PAGES else {}
    send(id=request, result={"tools": [{"name": name} for name in names], **more})


def call_tool(request, params):
    arguments = params["arguments"]
    if "stderr" in arguments:
        sys.exit(arguments["stderr"])
    elif "error" in arguments:
        send(id=request, error={"code": 1, "message": arguments["error"]})
    elif (done := int(params.get("requestState", 0))) < arguments.get("rounds", 0):
        form = {"message": "More?", "requestedSchema": {"type": "object", "properties": {}}}
        asked = {"more": {"method": "elicitation/create", "params": form}}
        state = {"inputRequests": asked, "requestState": str(done + 1)}
        send(id=request, result={"resultType": "input_required", **state})
    else:
        text = "x" * arguments.get("bytes", 1)
        send(id=request, result={"content": [{"type": "text", "text": text}]})


for line in sys.stdin:
    message = json.loads(line)
    request, method, params = message.get("id"), message.get("method"), message.get("params", {})
    if method == "initialize":
        offer = {"capabilities": {"tools": {}}, "serverInfo": {"name": "sized", "version": "1"}}
        send(id=request, result={"protocolVersion": "2025-11-25", **offer})
    elif method == "tools/list":
        list_tools(request, int(params.get("cursor", 1)))
    elif method == "tools/call":
        call_tool(request, params)
