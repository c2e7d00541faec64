"""LangChain agent middleware. Each argument is one user message. Needs OPENAI_API_KEY."""

import json
import sys
from collections.abc import Callable
from typing import Any

from catalog import TOOLS, run
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, ToolMessage, convert_to_openai_messages
from langchain_core.messages.utils import convert_to_messages
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_config

from tool_slimmer import Exchange, Rewriter


class ToolSlimmer(AgentMiddleware):
    """Slims each model call. LangGraph's `thread_id` names the conversation."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.rewriter = Rewriter(settings)
        #: The exchange that each call came from, until the call is run.
        self.pending: dict[str | None, Exchange] = {}

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> Any:
        chat = {
            "messages": convert_to_openai_messages(request.messages),
            "tools": [convert_to_openai_tool(tool) for tool in request.tools],
        }
        exchange = self.rewriter.rewrite(chat, get_config()["configurable"]["thread_id"])
        messages: list[Any] = convert_to_messages(exchange.request["messages"])
        response = handler(request.override(messages=messages, tools=exchange.request["tools"]))
        if isinstance(reply := response.result[0], AIMessage):
            plain = convert_to_openai_messages(reply)
            exchange.unwrap({"choices": [{"message": plain}]})
            for call, real in zip(reply.tool_calls, plain.get("tool_calls", ()), strict=True):
                call["name"], call["args"] = (
                    real["function"]["name"],
                    json.loads(real["function"]["arguments"]),
                )
                self.pending[call["id"]] = exchange
        return response

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        call = request.tool_call
        exchange = self.pending.pop(call["id"], None)
        answer = exchange.answer(call["name"], call["args"]) if exchange else None
        return ToolMessage(answer, tool_call_id=call["id"]) if answer else handler(request)


def as_tool(name: str, description: str, parameters: dict[str, Any]) -> StructuredTool:
    return StructuredTool(
        name=name,
        description=description,
        args_schema=parameters,
        func=lambda **args: run(name, json.dumps(args)),
    )


agent = create_agent(
    "openai:gpt-5-mini",
    [as_tool(**tool) for tool in TOOLS],
    middleware=[ToolSlimmer({"top_k": 4})],
    checkpointer=InMemorySaver(),
)
for text in sys.argv[1:]:
    state = agent.invoke(
        {"messages": [{"role": "user", "content": text}]}, {"configurable": {"thread_id": "chat-1"}}
    )
    print(state["messages"][-1].text)
