"""An MCP server on stdio that says what it is told to, byte for byte.

Its argument maps a method, or `method cursor`, to the text of its reply, in which ID stands for the
request's id and each character for one byte. Null is silence, and "hang" stops it for good. It
exits unless the file in NEEDS exists.
"""

import json
import os
import sys
import time

if not os.path.exists(os.environ.get("NEEDS", os.curdir)):
    sys.exit("the database is not up yet")
replies = json.loads(sys.argv[1])
UNKNOWN = '{"jsonrpc": "2.0", "id": ID, "error": {"code": -32601, "message": "Unknown method"}}'

for line in sys.stdin:
    message = json.loads(line)
    method, params = message.get("method"), message.get("params") or {}
    detail = params.get("cursor", params.get("name"))
    fallback = replies.get(method, UNKNOWN if "id" in message else None)
    reply = replies.get(f"{method} {detail}", fallback)
    if reply == "hang":
        time.sleep(600)
    elif reply:
        reply = reply.replace("PROCESS", str(os.getpid()))
        reply = reply.replace("ID", json.dumps(message.get("id")))
        sys.stdout.buffer.write(reply.encode("latin-1") + b"\n")
        sys.stdout.buffer.flush()
