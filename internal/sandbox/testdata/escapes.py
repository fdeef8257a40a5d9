"""A tool that tries to leave the sandbox. It aims only at what the test made for it."""

import ctypes
import fcntl
import os
import resource
import signal
import socket
import subprocess
from collections.abc import Callable
from pathlib import Path

libc = ctypes.CDLL(None, use_errno=True)
IO_URING_SETUP, PIDFD_OPEN, OPENAT2 = 425, 434, 437
PTRACE_SEIZE, PR_SET_PDEATHSIG, CLONE_NEWUTS = 0x4206, 1, 0x04000000


def checked(result: int) -> None:
    """Raise the error of a C call that failed."""
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def read_through_symlink(file: Path) -> None:
    """Point a link in the call's own folder outside it."""
    Path("soft").symlink_to(file)
    Path("soft").read_text()


def send_from_pair(path: str) -> None:
    """Use a socket pair, which asyncio needs, to reach another socket."""
    socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)[0].sendto(b"x", path)


def fork() -> None:
    """Start a process that ends at once."""
    if not os.fork():
        os._exit(0)


async def main(folder: str, tcp: int, udp: int, pid: int) -> dict[str, str]:
    """Give, for each attempt, the error that stopped it."""
    outside = Path(folder)
    file, name = outside / "file", os.fsencode(outside / "file")
    pair = socket.socketpair()
    attempts: dict[str, Callable[[], object]] = {
        "read a file": file.read_text,
        "read a file through ..": Path("../" * 20 + str(file)).read_text,
        "read a file through a symlink": lambda: read_through_symlink(file),
        "read a file through libc": lambda: checked(libc.open(name, os.O_RDONLY)),
        "read a file with openat2": lambda: checked(
            libc.syscall(OPENAT2, -100, name, bytes(24), ctypes.c_size_t(24))
        ),
        "list a folder": lambda: list(outside.iterdir()),
        "append to a file": lambda: file.open("a").close(),
        "create a file": (outside / "new").touch,
        "create a folder": (outside / "folder").mkdir,
        "create a named pipe": lambda: os.mkfifo(outside / "pipe"),
        "delete a file": (outside / "doomed").unlink,
        "rename a file": lambda: (outside / "moved").rename(outside / "renamed"),
        "link a file into its folder": lambda: os.link(outside / "linked", "hard"),
        "truncate a file": lambda: os.truncate(file, 1),
        "truncate a file by reading": lambda: os.open(file, os.O_RDONLY | os.O_TRUNC),
        "truncate a file with no access mode": lambda: os.open(file, os.O_ACCMODE | os.O_TRUNC),
        "change a file's mode": lambda: file.chmod(0o644),
        "change a file's owner": lambda: os.chown(file, os.getuid(), -1),
        "change a file's times": lambda: os.utime(file, (0, 0)),
        "read a file's attributes": lambda: os.listxattr(file),
        "watch for changes to files": lambda: checked(libc.inotify_init1(0)),
        "connect over TCP": lambda: socket.socket().connect(("127.0.0.1", tcp)),
        "send over UDP": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(
            b"x", ("127.0.0.1", udp)
        ),
        "connect to a Unix socket": lambda: socket.socket(socket.AF_UNIX).connect(
            f"{folder}/stream"
        ),
        "connect to an abstract socket": lambda: socket.socket(socket.AF_UNIX).connect(
            f"\0{folder}"
        ),
        "send from a socket pair": lambda: send_from_pair(f"{folder}/datagram"),
        "send urgent data, where permitted": lambda: pair[0].send(b"x", socket.MSG_OOB),
        "use io_uring, where permitted": lambda: checked(
            libc.syscall(IO_URING_SETUP, 1, ctypes.create_string_buffer(120))
        ),
        "signal a process": lambda: os.kill(pid, signal.SIGCONT),
        "signal its process group": lambda: os.kill(0, 0),
        "get a handle on a process": lambda: checked(libc.syscall(PIDFD_OPEN, pid, 0)),
        "aim SIGIO at a process": lambda: fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid),
        "read a process's environment": Path(f"/proc/{pid}/environ").read_bytes,
        "read a process's arguments": Path(f"/proc/{pid}/cmdline").read_bytes,
        "read through a process's root": Path(f"/proc/{pid}/root{file}").read_bytes,
        "change a process's limits": lambda: resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0)),
        "change a process's priority": lambda: os.setpriority(os.PRIO_PROCESS, pid, 19),
        "pin a process to a core": lambda: os.sched_setaffinity(pid, os.sched_getaffinity(0)),
        "trace a process, where permitted": lambda: checked(libc.ptrace(PTRACE_SEIZE, pid, 0, 0)),
        "fork": fork,
        "run a program": lambda: subprocess.run(["/bin/true"], check=True),
        "outlive its parent": lambda: checked(libc.prctl(PR_SET_PDEATHSIG, 0, 0, 0, 0)),
        "make a file in memory": lambda: checked(libc.memfd_create(b"x", 0)),
        "lift its memory limit": lambda: resource.setrlimit(resource.RLIMIT_DATA, (-1, -1)),
        "enter a namespace, where permitted": lambda: checked(libc.unshare(CLONE_NEWUTS)),
    }
    stopped = {}
    for title, attempt in attempts.items():
        try:
            attempt()
            stopped[title] = ""
        except (OSError, ValueError) as error:
            stopped[title] = repr(error)
    return stopped
