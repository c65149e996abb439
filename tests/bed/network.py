"""A network namespace with nothing in it but loopback, for a program that cannot be told where to listen."""

import contextlib
import ctypes
import fcntl
import os
import socket
import struct

from tests.bed.tools import Missing

_CLONE_NEWNET, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 0x8914, 0x1
_FIRST_NETWORK = os.readlink("/proc/thread-self/ns/net")  # noqa: PTH115


@contextlib.contextmanager
def private_network():
    """Moves this thread there, and with it every thread and process that it starts meanwhile."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net", "rb") as outside:  # noqa: PTH123
        if libc.unshare(_CLONE_NEWNET):
            reason = os.strerror(ctypes.get_errno())
            raise Missing(f"no network namespace can be made ({reason}); see docs/testing.md", optional=True)
        try:
            bring_up_loopback()
            yield
        finally:
            if libc.setns(outside.fileno(), _CLONE_NEWNET):
                raise OSError(ctypes.get_errno(), "cannot return to the first network namespace")


def bring_up_loopback():
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def in_private_network():
    return os.readlink("/proc/thread-self/ns/net") != _FIRST_NETWORK  # noqa: PTH115
