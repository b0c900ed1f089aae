"""Checks requests, replies and stream events against the official SDKs' types.

Reads a JSON list of {kind, dialect, value} on stdin. Prints a JSON list with the problems of each.
"""

import importlib
import json
import sys
from pathlib import Path

from anthropic import types as anthropic
from anthropic.types import message_create_params
from anthropic.types.beta import message_create_params as beta_params
from google.genai import types as gemini
from openai.types import ErrorObject, chat, responses
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params
from pydantic import BaseModel, ConfigDict

sys.path.append(str(Path(__file__).parent.parent / "dialects" / "checker"))
history_rules = importlib.import_module("history_rules")
sdk_types = importlib.import_module("sdk_types")


class GeminiRequest(BaseModel):
    """The SDK has a type for each field of the request, and none for the whole."""

    model_config = ConfigDict(extra="forbid")
    contents: list[gemini.Content]
    tools: list[gemini.Tool] | None = None
    toolConfig: gemini.ToolConfig | None = None
    systemInstruction: gemini.Content | None = None
    generationConfig: gemini.GenerationConfig | None = None


class OpenAiError(BaseModel):
    error: ErrorObject


sdk_types.TYPES |= {
    ("request", "openai-chat"): [completion_create_params.CompletionCreateParamsNonStreaming],
    ("request", "openai-responses"): [response_create_params.ResponseCreateParamsNonStreaming],
    ("request", "anthropic"): [message_create_params.MessageCreateParamsNonStreaming],
    ("beta request", "anthropic"): [beta_params.MessageCreateParamsNonStreaming],
    ("request", "gemini"): [GeminiRequest],
    ("streamed request", "openai-chat"): [completion_create_params.CompletionCreateParamsStreaming],
    ("streamed request", "openai-responses"): [
        response_create_params.ResponseCreateParamsStreaming
    ],
    ("streamed request", "anthropic"): [message_create_params.MessageCreateParamsStreaming],
    ("streamed request", "gemini"): [GeminiRequest],
    ("events", "openai-chat"): [chat.ChatCompletionChunk],
    ("events", "openai-responses"): [responses.ResponseStreamEvent],
    ("events", "anthropic"): [anthropic.RawMessageStreamEvent],
    ("events", "gemini"): [gemini.GenerateContentResponse],
    ("errors", "openai-chat"): [OpenAiError],
    ("errors", "openai-responses"): [OpenAiError],
    ("errors", "anthropic"): [anthropic.ErrorResponse],
}


def problems(kind, dialect, value):
    yield from sdk_types.check(kind, dialect, value)
    if kind.endswith("request"):
        for request in value:
            history = request.get("messages") or request.get("input") or request["contents"]
            yield from history_rules.check(
                dialect, [with_blocks(dialect, message) for message in history]
            )


def with_blocks(dialect, message):
    """Anthropic takes plain text as short for one block."""
    if dialect == "anthropic" and isinstance(message["content"], str):
        return {**message, "content": [{"type": "text", "text": message["content"]}]}
    return message


json.dump([list(problems(**item)) for item in json.load(sys.stdin)], sys.stdout)
