import subprocess
import sys

import pytest

# Brings loopback up, says so, and keeps the namespace for as long as its stdin is open.
HOLDER = """
import fcntl, socket, struct, sys
SET_FLAGS, UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
print(*(name for _, name in socket.if_nameindex()), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def offline():
    """What to put before a command to run it in a new network namespace, with loopback alone."""
    if sys.platform != "linux":
        pytest.skip("network namespaces are Linux's")
    refusal = ""
    # Anyone but root needs a user namespace too.
    for new, entered in [([], []), (["--map-root-user"], ["--user", "--preserve-credentials"])]:
        command = ["unshare", "--net", *new, sys.executable, "-c", HOLDER]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen(command, text=True, **pipes) as holder:
            if "lo" in holder.stdout.readline().split():
                yield ["nsenter", f"--target={holder.pid}", "--net", *entered]
                return
            refusal = holder.stderr.read().strip()
    pytest.skip(f"this user may not make a network namespace: {refusal}")
