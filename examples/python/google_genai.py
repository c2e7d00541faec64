"""A chat on the google-genai SDK. Needs GEMINI_API_KEY."""

from typing import Any

from catalog import MESSAGES, STREAM, TOOLS, run, show
from google import genai
from google.genai import types

from tool_slimmer import Transport

client = genai.Client(http_options={"client_args": {"transport": Transport()}})
functions = [
    types.FunctionDeclaration(
        name=t["name"], description=t["description"], parameters_json_schema=t["parameters"]
    )
    for t in TOOLS
]
config = types.GenerateContentConfig(tools=[types.Tool(function_declarations=functions)])
chat = client.chats.create(model="gemini-3.5-flash", config=config)

for text in MESSAGES:
    message: Any = text
    while message:
        replies, message = chat.send_message_stream(message) if STREAM else [chat.send_message(message)], []
        for part in (part for reply in replies for part in reply.parts or ()):
            show(part.text)
            if (call := part.function_call) and call.name:
                result = {"output": run(call.name, call.args)}
                message.append(types.Part.from_function_response(name=call.name, response=result))
    print()
