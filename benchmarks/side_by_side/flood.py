"""GET throughput over raw sockets, because http.client would be the bottleneck."""

import json
import selectors
import socket
import time
from contextlib import ExitStack

from client import HEADERS, HOST, Client, expect, require


def requests_per_second(api: Client, path: str, connections: int, seconds: float) -> float:
    """Keep a request in flight on each connection. Every answer must match an ordinary GET's."""
    wanted = api.call("GET", path).body
    request = (
        f"GET {path} HTTP/1.1\r\nHost: {HOST}:{api.port}\r\n"
        f"Authorization: {HEADERS['Authorization']}\r\n\r\n"
    )
    wire, answered = request.encode(), 0
    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        sockets = [
            stack.enter_context(socket.create_connection((HOST, api.port), 10))
            for _ in range(connections)
        ]
        started = time.perf_counter()
        for sock in sockets:
            selector.register(sock, selectors.EVENT_READ, (sock, bytearray()))
            sock.sendall(wire)
        while selector.get_map():
            events = selector.select(10)
            require(events, "no complete answer within 10 s")
            for key, _ in events:
                sock, received = key.data
                piece = sock.recv(65536)
                require(piece, "the server closed a keep-alive connection")
                received += piece
                head, _blank, body = received.partition(b"\r\n\r\n")
                if len(body) < len(wanted):
                    continue
                require(head.startswith(b"HTTP/1.1 200"), "an answer was not HTTP 200")
                if body != wanted:
                    expect(json.loads(body), json.loads(wanted))
                answered += 1
                received.clear()
                if time.perf_counter() - started < seconds:
                    sock.sendall(wire)
                else:
                    selector.unregister(sock)
        return answered / (time.perf_counter() - started)
