"""The providers' rules for pairing calls with results."""

import json
import re


def check(dialect, messages):
    rules = {
        "openai-chat": chat,
        "openai-responses": responses,
        "anthropic": anthropic,
        "gemini": gemini,
    }
    if dialect in rules:
        yield from rules[dialect](messages)


def paired(calls, results):
    if calls != results:
        yield f"calls {calls} are answered by {results}"


def unique(ids):
    if len(set(ids)) != len(ids) or not all(ids):
        yield f"ids are empty or repeated: {ids}"


def object_text(arguments):
    try:
        if not isinstance(json.loads(arguments), dict):
            yield f"arguments are no object: {arguments}"
    except ValueError:
        yield f"arguments are no JSON: {arguments}"


def chat(messages):
    for index, message in enumerate(messages):
        calls = message.get("tool_calls", [])
        ids = [call["id"] for call in calls]
        yield from unique(ids)
        yield from paired(
            ids, [after.get("tool_call_id") for after in messages[index + 1 :][: len(ids)]]
        )
        yield from (f"id over 40 characters: {id}" for id in ids if len(id) > 40)
        for call in calls:
            yield from object_text(call["function"]["arguments"])


def responses(items):
    calls = [item for item in items if item.get("type") == "function_call"]
    ids = [call["call_id"] for call in calls]
    yield from unique(ids)
    yield from paired(
        ids, [item["call_id"] for item in items if item.get("type") == "function_call_output"]
    )
    for call in calls:
        yield from object_text(call["arguments"])


def anthropic(messages):
    for message, after in zip(messages, [*messages[1:], {"content": []}], strict=True):
        ids = [block["id"] for block in message["content"] if block["type"] == "tool_use"]
        yield from unique(ids)
        yield from paired(ids, [block.get("tool_use_id") for block in after["content"][: len(ids)]])
        yield from (f"odd id: {id}" for id in ids if not re.fullmatch(r"[a-zA-Z0-9_-]+", id))
        results = [
            block["content"] for block in message["content"] if block["type"] == "tool_result"
        ]
        for blocks in [
            message["content"],
            *(content for content in results if isinstance(content, list)),
        ]:
            yield from (
                "empty text block"
                for block in blocks
                if block["type"] == "text" and not block["text"]
            )


def gemini(contents):
    def identities(content, key):
        return [
            (part[key]["name"], part[key].get("id")) for part in content["parts"] if key in part
        ]

    for content, after in zip(contents, [*contents[1:], {"parts": []}], strict=True):
        yield from paired(
            identities(content, "functionCall"), identities(after, "functionResponse")
        )
