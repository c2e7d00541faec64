"""An agent on pydantic-ai. Needs OPENAI_API_KEY."""

import asyncio
from collections.abc import AsyncIterable
from typing import Any

from catalog import MESSAGES, STREAM, TOOLS, run, show
from openai import DefaultAsyncHttpxClient
from pydantic_ai import Agent, ModelMessage, PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta, Tool
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from tool_slimmer import AsyncTransport

provider = OpenAIProvider(http_client=DefaultAsyncHttpxClient(transport=AsyncTransport()))


def tool(name: str, description: str, parameters: dict[str, Any]) -> Tool[None]:
    return Tool.from_schema(lambda **given: run(name, given), name, description, parameters, sequential=True)


async def show_text(_: object, events: AsyncIterable[object]) -> None:
    async for event in events:
        if isinstance(event, PartStartEvent) and isinstance(event.part, TextPart):
            show(event.part.content)
        elif isinstance(event, PartDeltaEvent) and isinstance(event.delta, TextPartDelta):
            show(event.delta.content_delta)


async def main() -> None:
    agent = Agent(OpenAIResponsesModel("gpt-5-mini", provider=provider), tools=[tool(**t) for t in TOOLS])
    history: list[ModelMessage] = []
    for text in MESSAGES:
        result = await agent.run(
            text, message_history=history, event_stream_handler=show_text if STREAM else None
        )
        history = result.all_messages()
        print("" if STREAM else result.output)


asyncio.run(main())
