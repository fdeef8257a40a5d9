"""Loads toolcrib's modules from standard input, so that none has to be on disk."""

import json
import sys
import types


def boot() -> None:
    """Read one line of sources and options, and hand over to the last module."""
    order = json.loads(sys.stdin.buffer.readline())
    # There is no network to secure, and OpenSSL's pages would slow every fork.
    sys.modules["ssl"] = None  # type: ignore[assignment]
    for source in order["sources"]:
        module = sys.modules[source["name"]] = types.ModuleType(source["name"])
        exec(compile(source["text"], source["name"], "exec"), module.__dict__)
    del sys.modules["ssl"]
    module.start(order["options"])


boot()
