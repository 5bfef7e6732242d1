"""Makes system calls of a child process fail. Each function returns a preexec_fn for Popen."""

import ctypes
import errno
import platform
import struct

import pytest

# mbind, set_mempolicy, get_mempolicy and move_pages; and the kinds of rename
NUMA_CALLS = {"x86_64": (237, 238, 239, 279), "aarch64": (235, 237, 236, 239)}
RENAME_CALLS = {"x86_64": (82, 264, 316), "aarch64": (38, 276)}
LOAD_CALL_NUMBER, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
ALLOW, REFUSE, KILL = 0x7FFF0000, 0x00050000 | errno.EPERM, 0x80000000
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2


def deny_memory_binding():
    """As Docker's default profile does."""
    return filter_calls(NUMA_CALLS, REFUSE)


def kill_at_rename():
    return filter_calls(RENAME_CALLS, KILL)


def filter_calls(calls, action):
    if platform.machine() not in calls:
        pytest.skip("the numbers of this machine's system calls are not listed")
    steps = [(LOAD_CALL_NUMBER, 0, 0, 0)]
    for call in calls[platform.machine()]:
        steps += [(JUMP_IF_EQUAL, 0, 1, call), (RETURN, 0, 0, action)]
    steps.append((RETURN, 0, 0, ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl

    def install():
        program = struct.pack("HP", len(steps), ctypes.addressof(code))
        assert prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
        assert prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0) == 0

    return install
