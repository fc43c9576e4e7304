"""`byroad serve`."""

from typing import Annotated

import typer

from byroad.cli.map_options import StreetMapOptions
from byroad.cli.options import ModelFile


def serve(
    model: ModelFile,
    options: StreetMapOptions,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 takes a free one.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 lets others in.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that clients reach this machine by.")
    ] = None,
) -> None:
    """Serve the map as a local web app that values any place you click, with a JSON API."""
    from byroad.io.model_file.archive import load
    from byroad.views.server.app import address_of, create_app, listen, web_server

    with listen(host, port) as listener:
        app = create_app(load(model), [host, *(allow_host or [])], **options.keywords())
        print(f"Serving {address_of(listener)} (Ctrl-C stops it)", flush=True)
        web_server(app).run([listener])
