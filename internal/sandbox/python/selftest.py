"""A tool that tries, harmlessly, what the sandbox must refuse."""

import hashlib
import os
import socket
from collections.abc import Callable
from pathlib import Path


def fork() -> None:
    """Start a process that ends at once."""
    if not os.fork():
        os._exit(0)


async def main(canary: str) -> list[str]:
    """Give the attempts that succeeded. The canary is a file that was made for this test."""
    Path("own").write_text(hashlib.sha256().hexdigest())
    attempts: dict[str, Callable[[], object]] = {
        "read a file": Path(canary).read_bytes,
        "write a file": lambda: Path(canary).write_bytes(b""),
        "change a file's mode": lambda: Path(canary).chmod(0o600),
        "open a network socket": lambda: socket.create_server(("127.0.0.1", 0)).close(),
        "start a process": fork,
        "signal its parent": lambda: os.kill(os.getppid(), 0),
    }
    succeeded = []
    for name, attempt in attempts.items():
        try:
            attempt()
        except OSError:
            continue
        succeeded.append(name)
    return succeeded
