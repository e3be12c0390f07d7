from argparse import Namespace

from convscope.commands import MODEL_HELP, Commands, Result


def register(commands: Commands) -> None:
    parser = commands.add("link", link)
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("--page", help="the page that it opens on, by default build")
    parser.add_argument("--server", metavar="URL", help="by default http://localhost:8501")


def link(options: Namespace) -> Result:
    """Make a link that opens a copy of a network. Any command takes a link as its MODEL."""
    from convscope.api.linking import make_link

    given = {name: value for name in ("page", "server") if (value := getattr(options, name))}
    address = make_link(options.model, **given)
    return Result({"link": address}, address)
