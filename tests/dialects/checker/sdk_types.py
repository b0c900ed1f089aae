"""Validation with the types of the openai, anthropic, google-genai and mcp packages."""

import json
from collections.abc import Iterator
from functools import cache

from anthropic import types as anthropic
from google.genai import types as gemini
from mcp_types import _v2025_11_25 as mcp_2025
from mcp_types import _v2026_07_28 as mcp_2026
from openai.types import chat, responses
from pydantic import TypeAdapter, ValidationError

TYPES = {
    ("tools", "openai-chat"): [chat.ChatCompletionFunctionToolParam],
    ("tools", "openai-responses"): [responses.FunctionToolParam],
    ("tools", "anthropic"): [anthropic.ToolParam],
    ("tools", "gemini"): [gemini.Tool],
    ("tools", "mcp"): [mcp_2025.Tool, mcp_2026.Tool],
    ("history", "openai-chat"): [chat.ChatCompletionMessageParam],
    ("history", "text"): [chat.ChatCompletionMessageParam],
    ("history", "openai-responses"): [responses.ResponseInputItemParam],
    ("history", "anthropic"): [anthropic.MessageParam],
    ("history", "gemini"): [gemini.Content],
    ("history", "mcp"): [mcp_2025.CallToolResult, mcp_2026.CallToolResult],
    ("responses", "openai-chat"): [chat.ChatCompletion],
    ("responses", "text"): [chat.ChatCompletion],
    ("responses", "openai-responses"): [responses.Response],
    ("responses", "anthropic"): [anthropic.Message],
    ("responses", "gemini"): [gemini.GenerateContentResponse],
    ("responses", "mcp"): [mcp_2025.CallToolRequest],
}

adapter = cache(TypeAdapter)


def consumed(value):
    """The SDKs type lists as Iterable, which pydantic checks only as they are read."""
    if isinstance(value, dict):
        return {key: consumed(item) for key, item in value.items()}
    if isinstance(value, list | Iterator):
        return [consumed(item) for item in value]
    return value


def check(kind, dialect, values):
    for sdk_type in TYPES[kind, dialect]:
        for value in values:
            try:
                validated = consumed(adapter(sdk_type).validate_python(value))
            except ValidationError as error:
                yield f"the SDK refuses {json.dumps(value)[:300]}: {str(error)[:600]}"
                continue
            # A TypedDict drops the keys that it does not know, where the server would refuse them.
            if isinstance(validated, dict) and validated != value:
                yield f"the SDK drops a key of {json.dumps(value)[:300]}"
