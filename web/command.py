import click


@click.command()
@click.argument("paths", nargs=-1)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but a loopback address needs KG_TOKEN.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def serve(paths: tuple[str, ...], host: str, port: int) -> None:
    """Serve the site and its API, ingesting PATHS meanwhile."""
    from kg_builder.settings import load_settings
    from web.server import run

    run(load_settings(), paths, host, port)
