"""`slow_mosh.py PROGRAM ARG...` runs a program in mosh on loopback, with a 300 ms round trip.

The datagrams are delayed, not the terminal's bytes, so that mosh's local echo takes effect.
"""

import os
import re
import select
import socket
import subprocess
import sys
import time
from collections import deque

DELAY_SECONDS = 0.15
HOST = "127.0.0.1"


def relay_datagrams(relay, server_address, client_pid):
    """Forward datagrams between the client and the server, until the client has exited."""
    pending, client_address = deque(), None
    while os.getppid() == client_pid:
        timeout_seconds = max(pending[0][0] - time.monotonic(), 0) if pending else DELAY_SECONDS
        if select.select([relay], [], [], timeout_seconds)[0]:
            data, source = relay.recvfrom(65536)
            client_address = client_address if source == server_address else source
            target = client_address if source == server_address else server_address
            pending.append((time.monotonic() + DELAY_SECONDS, data, target))
        while pending and pending[0][0] <= time.monotonic():
            _, data, target = pending.popleft()
            relay.sendto(data, target)


def main(argv):
    server_argv = ["mosh-server", "new", "-i", HOST, "-c", "256", "--", *argv]
    env = {**os.environ, "MOSH_SERVER_NETWORK_TMOUT": "30"}
    output = subprocess.check_output(server_argv, env=env, text=True, stderr=subprocess.DEVNULL)
    port, key = re.search(r"MOSH CONNECT (\d+) (\S+)", output).groups()
    relay = socket.socket(type=socket.SOCK_DGRAM)
    relay.bind((HOST, 0))
    client_pid = os.getpid()
    if not os.fork():
        relay_datagrams(relay, (HOST, int(port)), client_pid)
        return
    client_argv = ["mosh-client", HOST, str(relay.getsockname()[1])]
    os.execvpe(client_argv[0], client_argv, {**os.environ, "MOSH_KEY": key})


if __name__ == "__main__":
    main(sys.argv[1:])
