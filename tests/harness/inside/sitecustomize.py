"""Keeps every Python process under the runner on loopback; found through PYTHONPATH.

This wraps the socket module because an audit hook also runs for each `id()`, which makes Hermes's many deep
copies slow and would distort timings.
"""

import atexit
import functools
import gc
import ipaddress
import json
import os
import socket


def is_local(host):
    """Whether a name or address stays on this machine without a look-up."""
    host = host.decode() if isinstance(host, bytes) else host
    try:
        return not host or host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _guard(owner, name, find_host, error_type):
    original = getattr(owner, name)

    @functools.wraps(original)
    def guarded(*args, **kwargs):
        host = find_host(*args, **kwargs)
        if not is_local(host):
            if log := os.environ.get("HARNESS_BLOCKED_LOG"):
                with open(log, "a", encoding="utf-8") as file:
                    file.write(json.dumps(str(host)) + "\n")
            raise error_type(f"the test harness allows only loopback, not {host!r}")
        return original(*args, **kwargs)

    setattr(owner, name, guarded)


def _looked_up(host, *_args, **_kwargs):
    return host


def _addressed(_socket, *args):
    return args[-1][0] if isinstance(args[-1], tuple) else None


for _name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
    _guard(socket, _name, _looked_up, socket.gaierror)
for _name in ("connect", "connect_ex", "sendto"):
    _guard(socket.socket, _name, _addressed, PermissionError)

# Start-up makes a great many long-lived objects, and collecting them at the usual rate frees nothing.
gc.set_threshold(200_000, 20, 20)
# Nor is it worth collecting them as the process ends.
atexit.register(gc.freeze)
