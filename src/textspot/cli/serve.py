"""`textspot serve`."""

import socket
import sys
from typing import Annotated

import typer

from textspot.cli.console import DeviceOption, ModelOption, ReaderOption, ThreadsOption, needing_extra, open_spotter
from textspot.core.errors import OptionError


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    host: Annotated[str, typer.Option(help="There is no log-in: any other address needs a proxy.")] = "127.0.0.1",
    queue: Annotated[int, typer.Option(min=1, help="Requests held at once; more get 503.")] = 64,
    model: ModelOption = None,
    reader: ReaderOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = "cpu",
) -> None:
    """Read over HTTP, and serve a page to drop photos on."""
    with needing_extra("serve"):
        import uvicorn

        from textspot.server.app import create_app

    app = create_app(open_spotter(model, threads, None, device, reader=reader), queue=queue)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OptionError(f"cannot listen on {host}, port {port}: {error.strerror}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an acknowledgement
    shown = f"[{host}]" if family == socket.AF_INET6 else host
    print(f"Serving on http://{shown}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
