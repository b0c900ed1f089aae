"""An agent made with the official SDK. It prints its URL, and serves on loopback until it is killed."""

import asyncio
import socket

import uvicorn
from a2a import types
from a2a.helpers import new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette


class Painter(AgentExecutor):
    async def execute(self, context, event_queue):
        text = context.get_user_input()
        task = TaskUpdater(event_queue, context.task_id, context.context_id)

        def saying(words):
            return task.new_agent_message([new_text_part(words)])

        if context.current_task:
            await task.add_artifact([new_text_part(f"Painted {text}.")])
            await task.complete()
            return
        if text == "hello":
            await event_queue.enqueue_event(new_text_message("Hello to you."))
            return
        await event_queue.enqueue_event(new_task_from_user_message(context.message))
        if text == "paint":
            await task.requires_input(saying("Which colour?"))
        elif text == "login":
            await task.requires_auth(saying("Sign in at https://example.com/login."))
        else:
            await task.start_work(saying("Dozing."))
            await asyncio.sleep(600)

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


listener = socket.create_server(("127.0.0.1", 0))
url = f"http://127.0.0.1:{listener.getsockname()[1]}"
card = types.AgentCard(
    name="Painter",
    description="Paints things.",
    version="1.0.0",
    supported_interfaces=[
        types.AgentInterface(url=f"{url}/a2a", protocol_binding="JSONRPC", protocol_version="1.0")
    ],
    capabilities=types.AgentCapabilities(streaming=True),
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
    skills=[
        types.AgentSkill(id="paint", name="Paint", description="Paint something.", tags=["paint"])
    ],
)
handler = DefaultRequestHandler(Painter(), InMemoryTaskStore(), card)
app = Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/a2a"))
print(url, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
