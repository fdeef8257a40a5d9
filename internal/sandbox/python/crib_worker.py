"""Does one job, then ends: runs a tool, or reads one without running it."""

import ast
import asyncio
import builtins
import contextlib
import datetime
import errno
import inspect
import json
import os
import sys
import traceback
import types
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn, cast

from crib_channel import Channel, encode
from crib_http import Client

FILENAME = "<tool>"


class ToolError(Exception):
    """A call through `tools.call` failed."""


class Tools:
    """The `tools` global."""

    ToolError = ToolError

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    async def call(self, name: str, /, **arguments: Any) -> Any:
        """Call a declared tool, and give its value."""
        answer = await self._channel.ask("tool", {"name": name, "arguments": arguments})
        if "error" in answer:
            raise ToolError(answer["error"])
        return answer["value"]


class Secrets(Mapping[str, str]):
    """The `secrets` global, which cannot be changed and does not print its values."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values

    def __getitem__(self, key: str) -> str:
        if key not in self._values:
            raise KeyError(
                f"the secret {key} has no value: name it with mcpbox_create_server_secret,"
                " then ask the person to set it"
            )
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<secrets {', '.join(self)}>"


def importer(allowed: list[str]) -> Callable[..., types.ModuleType]:
    """Give an __import__ that keeps to a list. It is policy; the system is the boundary."""

    def permits(name: str) -> bool:
        entries = (*allowed, "__future__")
        return any(entry in ("*", name) or name.startswith(entry + ".") for entry in entries)

    def checked(
        name: str,
        globals: Any = None,  # noqa: A002 (the builtin's name)
        locals: Any = None,  # noqa: A002
        fromlist: Any = (),
        level: int = 0,
    ) -> types.ModuleType:
        # C code that imports for itself, as strptime does, passes an empty list.
        wanted = [] if fromlist == [] else [f"{name}.{item}" for item in fromlist or ()] or [name]
        if not all(map(permits, wanted)):
            raise ImportError(
                f"the module {name} is not allowed: ask for it with mcpbox_request_module",
                name=name,
            )
        return __import__(name, globals, locals, fromlist, level)

    return checked


def call_main(main: Callable[..., Any], arguments: dict[str, Any], http: Client) -> Any:
    """Call main, with None for each optional parameter that has no default."""
    named, positional = dict(arguments), []
    for name, parameter in inspect.signature(main).parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if name == "http":
            named[name] = http
        elif name not in named:
            named[name] = None if parameter.default is parameter.empty else parameter.default
        elif type(named[name]) is float and parameter.annotation in (int, int | None, "int"):
            named[name] = int(named[name])  # some clients send 5 as 5.0, which the schema accepts
        if parameter.kind is parameter.POSITIONAL_ONLY:
            positional.append(named.pop(name))
    return main(*positional, **named)


def run(job: dict[str, Any], channel: Channel, loop: asyncio.AbstractEventLoop) -> Any:
    """Run a tool, and give what it returns."""
    sys.path += job["path"] or ()
    http = Client(channel)
    module = sys.modules["tool"] = types.ModuleType("tool")
    module.__dict__.update(
        __builtins__=vars(builtins) | {"__import__": importer(job["imports"] or [])},
        http=http,
        tools=Tools(channel),
        json=json,
        datetime=datetime,
        arguments=job["arguments"],
        secrets=Secrets(job["secrets"] or {}),
    )
    exec(compile(job["code"], FILENAME, "exec"), module.__dict__)
    return loop.run_until_complete(call_main(module.main, job["arguments"], http))


def outline(code: str) -> dict[str, Any]:
    """Check a tool's syntax, and say what it defines and imports. Nothing of it runs."""
    compile(code, FILENAME, "exec")  # the parser alone lets a stray `await` through
    tree = ast.parse(code, FILENAME)
    imports: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports.update(f"{node.module}.{alias.name}" for alias in node.names)
    functions = [n for n in tree.body if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
    mains = [function for function in functions if function.name == "main"]
    return {
        "has_main": bool(mains) and isinstance(mains[-1], ast.AsyncFunctionDef),
        "imports": sorted(imports),
    }


def describe(error: BaseException) -> dict[str, Any]:
    """Say what went wrong, and at which line of the tool's own code."""
    while type(error).__name__ == "ExceptionGroup":  # a TaskGroup wraps what its tasks raise
        error = getattr(error, "exceptions")[0]  # noqa: B009 (Python 3.10 has no such class)
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == FILENAME]
    failure = {"type": type(error).__name__, "line": lines[-1] if lines else 0}
    if isinstance(error, SyntaxError) and error.filename == FILENAME:
        return failure | {"message": error.msg, "line": error.lineno or 0}
    if isinstance(error, OSError) and isinstance(error.errno, int):
        failure["errno"] = errno.errorcode.get(error.errno, "")
    with contextlib.suppress(Exception):  # __str__ is the tool's code too
        failure["message"] = str(error)
    return failure


def work(channel: Channel) -> NoReturn:
    """Get ready, wait for the job, do it and answer."""
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    # Lines are sent as they are printed, so they outlive a crash or a timeout.
    printed = open(2, "w", 1, "utf-8", "backslashreplace", "\n", closefd=False)  # noqa: SIM115
    sys.stdout = sys.stderr = printed
    channel.send(b"{}")
    job = channel.receive()
    reserve = bytes(1 << 20)  # untouched pages: room in which to report a MemoryError
    try:
        value = outline(job["code"]) if job["outline"] else run(job, channel, loop)
        answer = encode({"result": value})
    except BaseException as error:
        del reserve
        answer = encode({"failure": describe(error)})
    with contextlib.suppress(OSError, ValueError):
        printed.flush()
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            os.close(descriptor)
    channel.send(answer)
    os._exit(0)


def warm_up() -> None:
    """Run a tool of our own until Python's caches are full, so that no worker has to fill them."""
    job = {"code": "async def main(n): return [n]", "arguments": {"n": 1}}
    unused = cast(Channel, None)
    for _ in range(32):
        with contextlib.closing(asyncio.new_event_loop()) as loop:
            encode(run(defaultdict(list, json.loads(encode(job))), unused, loop))
    del sys.modules["tool"]


def start(_options: object) -> NoReturn:
    """Be a worker that was started for one job, where there is no fork server."""
    work(Channel())
