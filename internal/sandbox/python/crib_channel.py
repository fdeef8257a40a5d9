"""The worker's only way out: lines of JSON to and from toolcrib."""

import asyncio
import base64
import dataclasses
import datetime
import enum
import itertools
import json
import math
import os
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from typing import Any


def _simplified(value: Any) -> Any:
    """Give a stand-in for a value that JSON has no form for."""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes | bytearray | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, enum.Enum):
        return value.value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Mapping):
        return dict(value)
    for method in ("to_dict", "tolist"):  # pandas and numpy
        if hasattr(value, method):
            return getattr(value, method)()
    return list(value) if isinstance(value, Iterable) else str(value)


def _strict(value: Any) -> Any:
    """Rewrite what json.dumps refuses: NaN, the infinities and odd keys."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {str(_strict(key)): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return _strict(_simplified(value))


def encode(value: Any) -> bytes:
    """Give any value as compact JSON."""
    options: dict[str, Any] = {"ensure_ascii": False, "separators": (",", ":")}
    try:
        text = json.dumps(value, allow_nan=False, default=_simplified, **options)
    except (TypeError, ValueError):
        text = json.dumps(_strict(value), **options)
    # A lone surrogate comes out as the JSON escape that stands for it.
    return text.encode("utf-8", "backslashreplace")


class Channel:
    """Takes over standard input and output, and sends what is printed to standard error."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        self._lock = threading.Lock()
        self._ids = itertools.count(1)
        self._waiting: dict[int, Future[dict[str, Any]]] = {}
        self._listener: threading.Thread | None = None

    def receive(self) -> Any:
        """Read one message, or end the process if toolcrib is gone."""
        line = self._input.readline()
        if not line:
            os._exit(0)
        return json.loads(line)

    def send(self, line: bytes) -> None:
        """Write one encoded message."""
        with self._lock:
            self._output.write(line + b"\n")
            self._output.flush()

    async def ask(self, service: str, request: dict[str, Any]) -> dict[str, Any]:
        """Have toolcrib do something, and wait for its answer."""
        answer: Future[dict[str, Any]] = Future()
        answer.set_running_or_notify_cancel()
        with self._lock:
            number = next(self._ids)
            self._waiting[number] = answer
            if self._listener is None:
                self._listener = threading.Thread(target=self._listen, daemon=True)
                self._listener.start()
        self.send(encode({"id": number, "service": service, "request": request}))
        return await asyncio.wrap_future(answer)

    def _listen(self) -> None:
        try:
            while True:
                message = self.receive()
                self._waiting.pop(message["id"]).set_result(message)
        except MemoryError:
            self.send(b'{"failure":{"type":"MemoryError"}}')
