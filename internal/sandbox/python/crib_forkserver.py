"""The warm parent. It forks a worker on request, and never sees code or secrets."""

import contextlib
import ctypes
import gc
import os
import select
import signal
import socket
import sys
from typing import Any, NoReturn

from crib_channel import Channel
from crib_confine import Jail
from crib_worker import warm_up, work

CONTROL = 3


_fork = ctypes.PyDLL(None, use_errno=True).fork


def fork() -> int:
    """Fork without os.fork's clearing up after other threads: there are none, and it is slow."""
    pid: int = _fork()
    if pid < 0:
        raise OSError(ctypes.get_errno(), "fork")
    return pid


def become_worker(jail: Jail, scratch: str, channel: int, output: int, last: int) -> NoReturn:
    """Drop all that belongs to the parent or to other workers, and do one job."""
    try:
        signal.set_wakeup_fd(-1)
        for source, target in ((channel, 0), (channel, 1), (output, 2)):
            os.dup2(source, target)
        os.closerange(CONTROL, last + 1)
        os.write(1, b".")  # the kernel adds who sent it, as toolcrib knows the process
        line = Channel()
        jail.enter(scratch)
        work(line)
    except BaseException as error:
        os.write(2, repr(error).encode())
    finally:
        os._exit(1)


def reap(reports: dict[int, int]) -> None:
    """Tell toolcrib how each finished worker ended."""
    while reports:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if not pid:
            return
        report = reports.pop(pid)
        with contextlib.suppress(BrokenPipeError):
            os.write(report, b"%d" % status)
        os.close(report)


def start(plan: dict[str, Any]) -> NoReturn:
    """Serve until toolcrib closes the control socket. The workers die with this process."""
    jail = Jail(plan)
    if plan["private_scratch"]:
        jail.hide_files(plan["root"])
    control = socket.socket(fileno=CONTROL)
    woken, wake = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    warm_up()
    sys.modules.pop("random", None)  # each worker must seed its own
    gc.collect()
    gc.freeze()  # so that a worker's collector does not copy every page
    reports: dict[int, int] = {}
    control.send(b".")
    while True:
        readable, _, _ = select.select([CONTROL, woken], [], [])
        if woken in readable:
            os.read(woken, 4096)
            reap(reports)
        if CONTROL in readable:
            scratch, descriptors, _, _ = socket.recv_fds(control, 4096, 3)
            if not descriptors:
                break
            channel, output, report = descriptors
            pid = fork()
            if not pid:
                last = max(wake, *descriptors, *reports.values())
                become_worker(jail, os.fsdecode(scratch), channel, output, last)
            reports[pid] = report
            os.close(channel)
            os.close(output)
    if not plan["private_scratch"]:
        import shutil

        shutil.rmtree(plan["root"], ignore_errors=True)  # in case toolcrib was killed
    os._exit(0)
