"""`clicklens api`."""

from typing import Annotated

import typer

from clicklens.cli.invocation import Invocation, command


@command
def api(
    call: Invocation,
    host: Annotated[
        str,
        typer.Option(
            help="The address to listen on. Any but loopback needs a token, given in "
            "CLICKLENS_API_TOKEN."
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes any free one.")
    ] = 8000,
    workers: Annotated[
        int, typer.Option(min=1, max=256, help="How many processes answer. They share the model.")
    ] = 1,
) -> None:
    """Rank and score ads over HTTP, with whichever model is live, until Ctrl-C."""
    from clicklens.serving.api.server import serve

    def announce(url: str) -> None:
        root = call.context.workspace.root
        call.emit({"url": url}, f"Serving {root} at {url}", "Ctrl-C stops it.")

    call.warn_of_training_settings("window_days", "exclude_days")
    serve(call.context, host, port, workers, announce)
