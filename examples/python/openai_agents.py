"""An agent on the OpenAI Agents SDK. Needs OPENAI_API_KEY."""

import asyncio
from typing import Any

from agents import Agent, FunctionTool, Runner, SQLiteSession, set_default_openai_client
from catalog import MESSAGES, STREAM, TOOLS, run, show
from openai import AsyncOpenAI, DefaultAsyncHttpxClient

from tool_slimmer import AsyncTransport

set_default_openai_client(AsyncOpenAI(http_client=DefaultAsyncHttpxClient(transport=AsyncTransport())))


def tool(name: str, description: str, parameters: dict[str, Any]) -> FunctionTool:
    async def invoke(_: object, arguments: str) -> str:
        return run(name, arguments)

    return FunctionTool(name, description, parameters, invoke, strict_json_schema=False)


async def main() -> None:
    agent, session = (
        Agent("Assistant", model="gpt-5-mini", tools=[tool(**t) for t in TOOLS]),
        SQLiteSession("1"),
    )
    for text in MESSAGES:
        if STREAM:
            async for event in Runner.run_streamed(agent, text, session=session).stream_events():
                if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                    show(event.data.delta)
        else:
            show((await Runner.run(agent, text, session=session)).final_output)
        print()


asyncio.run(main())
