"""Talks to the agent at a URL with the official SDK, and prints what it saw as JSON."""

import asyncio
import json
import sys

import httpx
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, create_client
from a2a.helpers import get_artifact_text, get_message_text, new_text_message
from a2a.utils.errors import A2AError


def summary(task):
    texts = [get_artifact_text(artifact) for artifact in task.artifacts]
    return [
        types.TaskState.Name(task.status.state),
        "".join(texts) or get_message_text(task.status.message),
    ]


async def send(client, text, at_once=False, **ids):
    """Sends a message, and puts its task together from the events that come back."""
    request = types.SendMessageRequest(
        message=new_text_message(text, role=types.Role.ROLE_USER, **ids)
    )
    request.configuration.return_immediately = at_once
    task = types.Task()
    async for event in client.send_message(request):
        if event.HasField("task"):
            task.CopyFrom(event.task)
        elif event.HasField("status_update"):
            task.status.CopyFrom(event.status_update.status)
        elif event.artifact_update.last_chunk:
            task.artifacts.append(event.artifact_update.artifact)
    return task


async def dialogue(client):
    asked = await send(client, "/colour")
    answered = await send(client, "red", task_id=asked.id, context_id=asked.context_id)
    follow_up = await send(client, "thanks", context_id=asked.context_id)
    return {
        "question": summary(asked),
        "answer": summary(answered),
        "follow_up": summary(follow_up),
    }


async def main(url, token):
    http = httpx.AsyncClient(
        headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False
    )
    card = await A2ACardResolver(http, url).get_agent_card()
    blocking = await create_client(card, ClientConfig(streaming=False, httpx_client=http))
    streaming = await create_client(card, ClientConfig(streaming=True, httpx_client=http))
    seen = {
        "name": card.name,
        "blocking": await dialogue(blocking),
        "streaming": await dialogue(streaming),
    }

    waiting = await send(blocking, "/wait", at_once=True)
    seen["subscribed"] = []
    async for event in streaming.subscribe(types.SubscribeToTaskRequest(id=waiting.id)):
        if not seen["subscribed"]:
            await blocking.cancel_task(types.CancelTaskRequest(id=waiting.id))
        if (
            not event.HasField("status_update")
            or event.status_update.status.state != types.TaskState.TASK_STATE_WORKING
        ):
            seen["subscribed"].append(event.WhichOneof("payload"))
    seen["cancelled"] = summary(await blocking.get_task(types.GetTaskRequest(id=waiting.id)))

    page = await blocking.list_tasks(types.ListTasksRequest(page_size=2))
    seen["listed"] = [len(page.tasks), page.total_size, bool(page.next_page_token)]
    try:
        await blocking.get_task(types.GetTaskRequest(id="missing"))
    except A2AError as error:
        seen["missing"] = type(error).__name__
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
