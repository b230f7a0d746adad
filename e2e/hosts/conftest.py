"""Keeps the tests off the network, and each host's tests in one process so that they can share a run."""

import fcntl
import socket
import struct

import pytest
from harness import HOSTS

SET_FLAGS, UP = 0x8914, 1


def pytest_sessionstart() -> None:
    if [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))]:
        pytest.exit("these tests need a network namespace of their own: start them with e2e/hosts/run")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        host = next((host.name for host in HOSTS if host.name in item.name), "")
        item.add_marker(pytest.mark.xdist_group(f"{item.path.stem}-{host}"))
