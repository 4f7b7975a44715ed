"""The command that runs the web app and the HTTP API."""

import gc

import click

from cli.answering import model_options, reasoner


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8321, show_default=True, help="0 picks one."
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen. There is no login, so any other address shares your knowledge.",
)
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    metavar="NAME",
    help="Another name by which clients may call this server.",
)
@click.option(
    "--max-queue",
    type=click.IntRange(1, 10_000),
    default=128,
    show_default=True,
    help="Questions that may wait. Further ones get status 503.",
)
@model_options
def serve(port: int, host: str, names: tuple[str, ...], max_queue: int) -> None:
    """Keep the model warm behind a web app and a JSON API.

    It prints its address once it is ready, and runs until Ctrl-C.

    \b
    whypath serve
    curl localhost:8321/api/ask --json '{"question": "Bees make?", "choices": ["honey", "milk"]}'
    """
    from cli.web.listening import address_of, allowed_hosts, listen, run

    hosts = allowed_hosts(host, names)
    with listen(host, port) as listener:  # First, so that a busy port is reported at once.
        from cli.web.app import create_app
        from cli.web.desk import Desk
        from reasoning.devices import one_thread

        with one_thread():
            answering = reasoner()
        with Desk(answering, max_queue) as desk:
            desk.warm_up()
            app = create_app(desk, hosts)
            gc.freeze()  # Searching the libraries' objects for garbage would stall a request.
            click.echo(address_of(listener))
            run(app, listener)


COMMANDS = [serve]
