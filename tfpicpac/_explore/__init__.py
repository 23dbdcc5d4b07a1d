"""`tp.explore`: a local, read-only web page on a database."""

import os
import secrets
import socket
from collections.abc import Sequence
from contextlib import suppress

from tfpicpac._base import arguments as check
from tfpicpac._base.terminal import printable
from tfpicpac._database import Database
from tfpicpac._records.store import open_store
from tfpicpac.transforms import Transform


def explore(
    database: Database | str | os.PathLike[str], transforms: Transform | Sequence[Transform] = (), *, port: int = 0
) -> None:
    """Serves a page for browsing a database, until it is interrupted. It needs Flask.

    It listens on this machine alone, and answers only at the address that it prints, which holds a random token.

    Args:
        database: Or its path.
        transforms: What a record's page previews at first.
        port: By default any free one.
    """
    from tfpicpac._explore.app import make_app, make_server

    port = check.integer("port", port, 0, 65535)
    store = open_store(database)
    token = secrets.token_hex(24)
    app = make_app(store, token, transforms)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise OSError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}; choose another") from None
    with listener, make_server(app, listener) as server, suppress(KeyboardInterrupt):
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"
        print(f"Exploring {printable(store.path)} at {address} (Ctrl-C stops)", flush=True)
        server.serve_forever()
