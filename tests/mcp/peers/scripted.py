"""An MCP server of the older revisions, on stdio, with the faults that real servers have.

Its arguments name the faults to show.
"""

import json
import os
import subprocess
import sys

FAULTS = set(sys.argv[1:])
NAMES = ["pids", "die", "grow", "env", "ask", "hang", "seen", "odd", "a.b", "a_b"]
tools = [{"name": name, "inputSchema": {"type": "object"}} for name in NAMES]
tools[0]["annotations"] = {"readOnlyHint": True}
tools.append({"name": "remote_ref", "inputSchema": {"$ref": "https://notes.invalid/s.json"}})
tools.append({"name": "mistyped", "inputSchema": 7})
seen = {"hanging": 0, "cancelled": 0}
helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def send_text(request, value):
    send(id=request, result={"content": [{"type": "text", "text": json.dumps(value)}]})


def list_tools(request, cursor):
    """Gives three tools a page. The second page's cursor is the empty string."""
    start = 0 if cursor is None else int(cursor or 3)
    page = {"tools": tools[start : start + 3]}
    if "endless" in FAULTS:
        page["nextCursor"] = "3"
    elif start + 3 < len(tools):
        page["nextCursor"] = str(start + 3) if start else ""
    send(id=request, result=page)


def call_tool(request, name):
    if name == "pids":
        send_text(request, [os.getpid(), helper.pid])
    elif name == "die":
        print("out of cheese, key", os.environ.get("API_KEY"), file=sys.stderr, flush=True)
        os._exit(3)
    elif name == "grow":
        tools.append({"name": "grown", "inputSchema": {"type": "object"}})
        send(method="notifications/tools/list_changed")
        send_text(request, "grown")
    elif name == "env":
        send_text(request, dict(os.environ))
    elif name == "ask":
        form = {"type": "object", "properties": {"city": {"type": "string", "default": "Oslo"}}}
        params = {"message": "Where?", "requestedSchema": form}
        send(id=f"for-{request}", method="elicitation/create", params=params)
    elif name == "hang":
        seen["hanging"] += 1
    elif name == "seen":
        send_text(request, seen)
    elif name == "odd":
        send(id=request, result={"content": [{"type": "video"}, {"type": "text", "text": "kept"}]})
    else:
        send_text(request, name)


print("A banner, which does not belong on stdout.", flush=True)
for line in sys.stdin:
    message = json.loads(line)
    request, method, params = message.get("id"), message.get("method"), message.get("params", {})
    if "silent" in FAULTS:
        continue
    if method == "initialize":
        info = {"name": "scripted", "version": "1"}
        offer = {"capabilities": {"tools": {"listChanged": True}}, "serverInfo": info}
        send(id=request, result={"protocolVersion": "2025-06-18", **offer})
    elif method == "tools/list":
        list_tools(request, params.get("cursor"))
    elif method == "tools/call":
        call_tool(request, params["name"])
    elif method == "notifications/cancelled":
        seen["cancelled"] += 1
    elif method is None:
        send_text(int(request.removeprefix("for-")), message.get("result", "refused"))
    elif request is not None and "touchy" in FAULTS:
        sys.exit(1)
    elif request is not None:
        send(id=request, error={"code": -32601, "message": "Method not found"})

if "stubborn" in FAULTS:
    helper.wait()
