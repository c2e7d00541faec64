"""Starts sessions as forks of a process that has imported Hermes's libraries: `forker.py FD`.

Those imports are nearly half of a start. Hermes and the plugin read their surroundings as they are imported,
so each fork imports them itself. A request on the socket FD brings a channel and a log, and gets a pid.
"""

import contextlib
import gc
import importlib
import json
import os
import socket
import sys
import tempfile

import session_driver

LIBRARIES = ("anthropic", "boto3", "mcp", "openai", "openai.resources", "prompt_toolkit", "requests")


def serve(control):
    """Return only in a fork, with its request. No fork is reaped, so its pid stays safe to signal."""
    while True:
        request, descriptors, *_ = socket.recv_fds(control, 1 << 16, 2)
        if not request:
            os._exit(0)
        if not (pid := os.fork()):
            return json.loads(request), *descriptors
        for descriptor in descriptors:
            os.close(descriptor)
        control.sendall(str(pid).encode())


def main():
    """Serve, and in each fork take on the surroundings that were asked for and run the driver."""
    for name in LIBRARIES:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    gc.freeze()
    with socket.socket(fileno=int(sys.argv[1])) as control:
        request, channel, log = serve(control)
    os.setsid()
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.close(log)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    tempfile.tempdir = None
    # The driver gets a copy, so that the channel closes only once the process has ended.
    os.set_inheritable(channel, False)
    sys.argv[1:] = [str(os.dup(channel)), *request["options"]]
    session_driver.main()


if __name__ == "__main__":
    main()
