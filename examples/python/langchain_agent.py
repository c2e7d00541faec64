"""An agent on LangChain, which with --async runs on asyncio. Needs OPENAI_API_KEY."""

import asyncio
import sys
from typing import Any

from catalog import MESSAGES, STREAM, TOOLS, run, show
from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from openai import DefaultAsyncHttpxClient, DefaultHttpxClient

from tool_slimmer import AsyncTransport, Transport

model = ChatOpenAI(
    model="gpt-5-mini",
    http_client=DefaultHttpxClient(transport=Transport()),
    http_async_client=DefaultAsyncHttpxClient(transport=AsyncTransport()),
)


def tool(name: str, description: str, parameters: dict[str, Any]) -> StructuredTool:
    return StructuredTool(
        name=name, description=description, args_schema=parameters, func=lambda **a: run(name, a)
    )


agent: Any = create_agent(model, [tool(**t) for t in TOOLS], checkpointer=InMemorySaver())
thread: RunnableConfig = {"configurable": {"thread_id": "1"}}


def ask(text: str) -> None:
    if not STREAM:
        return show(agent.invoke({"messages": text}, thread)["messages"][-1].text)
    for chunk, _ in agent.stream({"messages": text}, thread, stream_mode="messages"):
        show(chunk.text if chunk.type != "tool" else "")


async def ask_async(text: str) -> None:
    if not STREAM:
        return show((await agent.ainvoke({"messages": text}, thread))["messages"][-1].text)
    async for chunk, _ in agent.astream({"messages": text}, thread, stream_mode="messages"):
        show(chunk.text if chunk.type != "tool" else "")


async def main() -> None:
    for text in MESSAGES:
        await ask_async(text) if "--async" in sys.argv else ask(text)
        print()


asyncio.run(main())
