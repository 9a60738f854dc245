"""Stands in for git.exe, which no package source of ours has: it passes the command to Linux's git, over loopback."""

import marshal
import os
import socket
import sys
from _thread import start_new_thread

PORT_VARIABLE = "WINE_GIT_PORT"


def _send_input(connection):
    while data := os.read(0, 1 << 16):
        connection.sendall(data)
    connection.shutdown(socket.SHUT_WR)


def main():
    connection = socket.socket()
    connection.connect(("127.0.0.1", int(os.environ[PORT_VARIABLE])))
    settings = {name: value for name, value in os.environ.items() if name.startswith("GIT_")}
    connection.sendall(marshal.dumps((sys.argv[1:], os.getcwd(), settings)))
    start_new_thread(_send_input, (connection,))
    replies = connection.makefile("rb")
    while True:
        stream, content = marshal.load(replies)
        if stream == "exit":
            os._exit(content)
        getattr(sys, stream).buffer.write(content)
        getattr(sys, stream).buffer.flush()


if __name__ == "__main__":
    main()
