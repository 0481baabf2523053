"""`mlgrade mark`."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from mlgrade.cli.common import warn
from mlgrade.errors import StaffError


def mark(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The --out of grade-class.")],
    browser: Annotated[
        bool, typer.Option("--open/--no-open", help="Open the link in a browser.")
    ] = True,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="Default: any free port.")
    ] = 0,
    host: Annotated[
        str, typer.Option(metavar="H", help="The address to listen on, for markers elsewhere.")
    ] = "127.0.0.1",
) -> None:
    """Mark written answers, settle flags and return feedback, in the browser."""
    import gc
    import ipaddress
    import logging
    import secrets
    import socket
    import threading
    import webbrowser

    from waitress.server import create_server

    from mlgrade.web.app import create_app

    token = secrets.token_urlsafe(24)
    app = create_app(folder, token)
    gc.freeze()  # or each full collection walks the whole class, while a marker waits
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise StaffError(f"Cannot listen on {host}, port {port}: {cause}.") from None
    address, port = listener.getsockname()[:2]
    if not ipaddress.ip_address(address).is_loopback:
        warn(
            "anyone who can reach this machine and has the link can read and change the grades, "
            "and the connection is not encrypted. Use a network that you trust, or an SSH tunnel."
        )
    if ipaddress.ip_address(address).is_unspecified:
        host = socket.gethostname()
    link = f"http://{f'[{host}]' if ':' in host else host}:{port}/?token={token}"

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page of scans is no overload
    server = create_server(app, sockets=[listener], threads=12)
    print(
        f"Marking {folder} at {link}\nEvery action is saved at once. Stop with Ctrl-C.", flush=True
    )
    if browser:
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.run()
