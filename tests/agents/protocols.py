"""The four model APIs that the agents speak: reading a request, and writing a reply."""

import json
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from talk import Entry, Json, Talk, call

# The tokens that each reply claims. An agent keeps a summary only if it seems to save some.
READ = 30000
WRITTEN = 10


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json
    id: str = field(default_factory=lambda: new_id("call"))


@dataclass(frozen=True)
class Reply:
    text: str
    calls: list[Call] = field(default_factory=list)


@dataclass(frozen=True)
class Protocol:
    read: Callable[[Json], Iterator[Entry]]
    write: Callable[[Reply, str], Iterator[Json]]  # takes the model's name too
    streams: bool = True


def blocks_of(content: Json) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content: Json) -> str:
    return "\n".join(block["text"] for block in blocks_of(content) if "text" in block)


def said(role: str, text: str) -> Talk:
    return [Entry("reply" if role in ("assistant", "model") else "user", text)] if text else []


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def read_anthropic(body: Json) -> Iterator[Entry]:
    for message in body["messages"]:
        for block in blocks_of(message["content"]):
            if block["type"] == "tool_use":
                yield call(block["id"], block["name"], block["input"])
            elif block["type"] == "tool_result":
                yield Entry("result", text_of(block["content"]), block["tool_use_id"])
            else:
                yield from said(message["role"], block.get("text", ""))


def write_anthropic(reply: Reply, model: str) -> Iterator[Json]:
    usage = {"input_tokens": READ, "output_tokens": WRITTEN}
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": model}
    blocks: list[tuple[Json, Json]] = [
        ({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})
    ]
    for each in reply.calls:
        start = {"type": "tool_use", "id": each.id, "name": each.tool, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(each.arguments)}))
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if reply.calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def read_responses(body: Json) -> Iterator[Entry]:
    for item in body["input"]:
        if item["type"] == "function_call":
            yield call(item["call_id"], item["name"], json.loads(item["arguments"]))
        elif item["type"] == "function_call_output":
            yield Entry("result", text_of(item["output"]), item["call_id"])
        elif item["type"] == "message":
            yield from said(item["role"], text_of(item["content"]))


def write_responses(reply: Reply, model: str) -> Iterator[Json]:
    response = {"id": new_id("resp"), "model": model}
    content = [{"type": "output_text", "text": reply.text}]
    items: list[Json] = [{"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}]
    for each in reply.calls:
        arguments = json.dumps(each.arguments)
        items.append({"type": "function_call", "call_id": each.id, "name": each.tool, "arguments": arguments})
    yield {"type": "response.created", "response": response}
    for item in items:
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": READ, "output_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def read_chat(body: Json) -> Iterator[Entry]:
    for message in body["messages"]:
        if message["role"] == "tool":
            yield Entry("result", text_of(message["content"]), message["tool_call_id"])
        else:
            yield from said(message["role"], text_of(message.get("content")))
        for each in message.get("tool_calls", []):
            yield call(each["id"], each["function"]["name"], json.loads(each["function"]["arguments"]))


def write_chat(reply: Reply, model: str) -> Iterator[Json]:
    chunk = {"id": new_id("chat"), "object": "chat.completion.chunk", "created": 1, "model": model}
    yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", "content": reply.text}}]}
    for index, each in enumerate(reply.calls):
        function = {"name": each.tool, "arguments": json.dumps(each.arguments)}
        calls = [{"index": index, "id": each.id, "type": "function", "function": function}]
        yield {**chunk, "choices": [{"index": 0, "delta": {"tool_calls": calls}}]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.calls else "stop"}
    yield {**chunk, "choices": [end], "usage": {"prompt_tokens": READ, "completion_tokens": WRITTEN, "total_tokens": READ + WRITTEN}}
    yield "[DONE]"


def read_gemini(body: Json) -> Iterator[Entry]:
    for content in body["contents"]:
        for part in content["parts"]:
            if asked := part.get("functionCall"):
                yield call(asked["id"], asked["name"], asked["args"])
            elif answer := part.get("functionResponse"):
                text = answer["response"].get("output") or answer["response"].get("error", "")
                yield Entry("result", text, answer["id"])
            elif not part.get("thought"):
                yield from said(content["role"], part.get("text", ""))


def write_gemini(reply: Reply, model: str) -> Iterator[Json]:
    calls = [{"functionCall": {"id": c.id, "name": c.tool, "args": c.arguments}} for c in reply.calls]
    content = {"role": "model", "parts": [{"text": reply.text}, *calls]}
    yield {
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": READ, "candidatesTokenCount": WRITTEN, "totalTokenCount": READ + WRITTEN},
        "modelVersion": model,
    }


# By the end of the request's path.
PROTOCOLS = {
    "/messages": Protocol(read_anthropic, write_anthropic),
    "/responses": Protocol(read_responses, write_responses),
    "/chat/completions": Protocol(read_chat, write_chat),
    ":streamGenerateContent": Protocol(read_gemini, write_gemini),
    ":generateContent": Protocol(read_gemini, write_gemini, streams=False),
}
