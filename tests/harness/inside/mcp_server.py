"""A stdio MCP server: `mcp_server.py TOOLS.json CALLS.jsonl`.

TOOLS.json holds `{"tools": [...], "results": {name: text or a whole MCP result}}` and may be replaced while
the server runs. Every call is appended to CALLS.jsonl.
"""

import json
import os
import sys
import threading
import time

POLL_SECONDS = 0.05
METHOD_NOT_FOUND = -32601


class McpServer:
    """Answers JSON-RPC requests from the current contents of the tools file."""

    def __init__(self, tools_path, calls_path):
        self.tools_path = tools_path
        self.calls_path = calls_path
        self.output_lock = threading.Lock()

    def load(self):
        """Read the tools file."""
        with open(self.tools_path, encoding="utf-8") as file:
            return json.load(file)

    def send(self, **message):
        """Write one message."""
        with self.output_lock:
            print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

    def watch(self, tools):
        """Tell the client whenever the list of tools changes."""
        seen = None
        while True:
            time.sleep(POLL_SECONDS)
            status = os.stat(self.tools_path)
            if (stamp := (status.st_ino, status.st_mtime_ns)) != seen:
                seen = stamp
                if (current := self.load()["tools"]) != tools:
                    tools = current
                    self.send(method="notifications/tools/list_changed")

    def call(self, name, arguments):
        """Record a call and return its result."""
        with open(self.calls_path, "a", encoding="utf-8") as file:
            file.write(json.dumps({"name": name, "arguments": arguments}) + "\n")
        served = self.load()
        if all(tool["name"] != name for tool in served["tools"]):
            return {"content": [{"type": "text", "text": f"unknown tool {name}"}], "isError": True}
        result = served["results"].get(name, f"{name} done")
        return {"content": [{"type": "text", "text": result}]} if isinstance(result, str) else result

    def answer(self, method, params):
        """The result of a request, or None for an unknown method."""
        if method == "initialize":
            threading.Thread(target=self.watch, args=(self.load()["tools"],), daemon=True).start()
            return {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {"listChanged": True}},
                "serverInfo": {"name": "stand-in", "version": "1.0"},
            }
        if method == "tools/list":
            return {"tools": self.load()["tools"]}
        if method == "tools/call":
            return self.call(params["name"], params.get("arguments") or {})
        return {} if method == "ping" else None

    def serve(self):
        """Answer requests until the input closes."""
        for line in sys.stdin.buffer:
            message = json.loads(line)
            if "id" not in message or "method" not in message:
                continue
            result = self.answer(message["method"], message.get("params") or {})
            if result is None:
                self.send(id=message["id"], error={"code": METHOD_NOT_FOUND, "message": "Method not found"})
            else:
                self.send(id=message["id"], result=result)


if __name__ == "__main__":
    McpServer(*sys.argv[1:]).serve()
