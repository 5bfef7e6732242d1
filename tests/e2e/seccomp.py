"""Refuses a child process the NUMA system calls, as Docker's default profile does."""

import ctypes
import errno
import platform
import struct

import pytest

# mbind, set_mempolicy, get_mempolicy, move_pages
CALLS = {"x86_64": (237, 238, 239, 279), "aarch64": (235, 237, 236, 239)}
LOAD_CALL_NUMBER, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
ALLOW, REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2


def deny_memory_binding():
    """Returns the function for Popen's preexec_fn."""
    if platform.machine() not in CALLS:
        pytest.skip("the numbers of this machine's system calls are not listed")
    steps = [(LOAD_CALL_NUMBER, 0, 0, 0)]
    for call in CALLS[platform.machine()]:
        steps += [(JUMP_IF_EQUAL, 0, 1, call), (RETURN, 0, 0, REFUSE)]
    steps.append((RETURN, 0, 0, ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl

    def install():
        program = struct.pack("HP", len(steps), ctypes.addressof(code))
        assert prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
        assert prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0) == 0

    return install
