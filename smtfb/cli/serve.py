"""`smtfb serve`."""

from typing import Any

import click

from smtfb.cli import options
from smtfb.cli.parser import threshold


@click.command()
@click.option("--parser", required=True, metavar="PARSER", help="The parser.")
@click.option("--database", required=True, metavar="DB", help="The database that answers.")
@click.option("--log", required=True, metavar="LOG", help="The JSON Lines file that feedback is appended to.")
@click.option("--translator", metavar="MODEL", help="Translates questions into the parser's language first.")
@click.option("--questions", type=options.FILE, help="Walk judges through these questions, one a line.")
@threshold
@click.option("--tiles", metavar="URL", help="A tile server, with {z}, {x} and {y}.  [default: draw the database]")
@click.option("--tile-credit", metavar="TEXT", help="What the tiles' licence asks to show, besides OpenStreetMap.")
@click.option("--host", default="127.0.0.1", help="The address to listen on. Whoever reaches it can give feedback.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="The port to listen on; 0 picks a free one.")
@click.option(
    "--allow-host", multiple=True, metavar="NAME", help="Also answer requests for this host name, besides localhost."
)
@options.encoding
@options.quiet
def serve(questions: str | None, encoding: str, host: str, port: int, **others: Any) -> None:
    """Serve a page that answers questions and logs feedback. Its address goes to standard output."""
    from smtfb.extras import require

    require("web", "`smtfb serve`")
    from smtfb.web.server import Server, create_app

    if host and ":" not in host:  # A name has to be allowed. An IPv6 address, like any other, always is.
        others["allow_host"] += (host,)
    with Server(host, port) as server:
        app = create_app(questions=options.text_file(questions, encoding), **others)
        options.print_lines([server.url])
        server.run(app)
