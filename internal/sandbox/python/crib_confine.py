"""Applies, on Linux, the restrictions that toolcrib has drawn up."""

import base64
import ctypes
import os
import resource
import signal
import struct
import sys
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)
_libc.syscall.restype = ctypes.c_long

MS_RDONLY, MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_REMOUNT = 1, 2, 4, 8, 32
MS_BIND, MS_REC, MS_PRIVATE = 1 << 12, 1 << 14, 1 << 18
MNT_DETACH = 2
CLONE_NEWNS = 0x20000
PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38
SECCOMP_MODE_FILTER = 2
LANDLOCK_RULE_PATH_BENEATH = 1
CAPABILITY_VERSION_3 = 0x20080522


class Jail:
    """A plan of restrictions; see plan_linux.go."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self._filter = base64.b64decode(plan["filter"])

    def _call(self, name: str, *arguments: int | str | bytes | None) -> int:
        words = [
            ctypes.c_long(a) if isinstance(a, int) else os.fsencode(a) if isinstance(a, str) else a
            for a in arguments
        ]
        result: int = _libc.syscall(ctypes.c_long(self._plan["syscalls"][name]), *words)
        if result < 0:
            number = ctypes.get_errno()
            raise OSError(number, f"{name}: {os.strerror(number)}")
        return result

    def _make_read_only(self, mount: str) -> None:
        # In a user namespace, a remount may not drop the flags that the mount came with.
        kept = os.statvfs(mount).f_flag & (MS_NOSUID | MS_NODEV | MS_NOEXEC)
        self._call("mount", None, mount, None, MS_REMOUNT | MS_BIND | MS_RDONLY | kept, None)

    def hide_files(self, root: str) -> None:
        """Replace the file system with one that holds only the permitted paths."""
        self._call("mount", None, "/", None, MS_REC | MS_PRIVATE, None)
        self._call("mount", "tmpfs", root, "tmpfs", MS_NOSUID, "size=1m")
        for rule in self._plan["rules"]:
            source, target = rule["path"], root + rule["path"]
            if os.path.exists(target):
                continue  # it came with a folder above it
            if os.path.isdir(source):
                os.makedirs(target)
            else:
                os.makedirs(os.path.dirname(target), exist_ok=True)
                os.close(os.open(target, os.O_CREAT))
            self._call("mount", source, target, None, MS_BIND | MS_REC, None)
            self._make_read_only(target)
        os.makedirs(root + self._plan["private_scratch"], exist_ok=True)
        os.chdir(root)
        self._call("pivot_root", ".", ".")
        self._call("umount2", ".", MNT_DETACH)
        os.chdir("/")
        self._make_read_only("/")

    def enter(self, scratch: str) -> None:
        """Confine this process for good. It must have one thread."""
        if self._plan["private_scratch"]:
            scratch = self._plan["private_scratch"]
            self._call("unshare", CLONE_NEWNS)
            flags = MS_NOSUID | MS_NODEV | MS_NOEXEC
            self._call("mount", "tmpfs", scratch, "tmpfs", flags, self._plan["scratch_options"])
        os.chdir(scratch)
        os.environ["HOME"] = os.environ["TMPDIR"] = scratch
        for limit in self._plan["limits"]:
            _, ceiling = resource.getrlimit(limit["resource"])
            most = limit["most"] if ceiling < 0 else min(limit["most"], ceiling)
            resource.setrlimit(limit["resource"], (most, most))
        self._call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        self._restrict_files(scratch)
        self._call("capset", struct.pack("Ii", CAPABILITY_VERSION_3, 0), bytes(24))
        self._call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        self._restrict_syscalls()

    def _restrict_files(self, scratch: str) -> None:
        handled = struct.pack("QQQ", *self._plan["handled"])
        ruleset = self._call("landlock_create_ruleset", handled, len(handled), 0)
        for rule in (
            *self._plan["rules"],
            {"path": scratch, "access": self._plan["scratch_access"]},
        ):
            opened = os.open(rule["path"], os.O_PATH)
            beneath = struct.pack("=Qi", rule["access"], opened)
            self._call("landlock_add_rule", ruleset, LANDLOCK_RULE_PATH_BENEATH, beneath, 0)
            os.close(opened)
        self._call("landlock_restrict_self", ruleset, 0)
        os.close(ruleset)

    def _restrict_syscalls(self) -> None:
        marker, pid = (n.to_bytes(4, sys.byteorder) for n in (self._plan["own_pid"], os.getpid()))
        program = self._filter.replace(marker, pid)
        address = ctypes.cast(ctypes.c_char_p(program), ctypes.c_void_p).value
        header = struct.pack("HP", len(program) // 8, address)
        self._call("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, header, 0, 0)
