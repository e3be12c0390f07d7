from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from convscope.commands import Commands, Result, table
from convscope.units import bytes_text

if TYPE_CHECKING:
    from convscope.sharing.access import Access


def register(commands: Commands) -> None:
    commands.add("code", code).add_argument(
        "--new", action="store_true", help="replace it: visitors keep their work, and sign in again"
    )
    which = commands.add("visitors", visitors).add_mutually_exclusive_group()
    which.add_argument("--delete", nargs="+", metavar="ID", help="delete these, with their work")
    which.add_argument("--delete-all", action="store_true", help="delete all, with their work")


def code(options: Namespace) -> Result:
    """Show the access code of a shared server."""
    current = _access().renew() if options.new else _access().code
    return Result({"code": current}, current)


def visitors(options: Namespace) -> Result:
    """List or delete the visitors of a shared server."""
    access = _access()
    everyone = [visit.id for visit in access.visits()] if options.delete_all else []
    for visitor_id in dict.fromkeys(options.delete or everyone):
        access.remove(visitor_id)
    visits = access.visits()
    rows = [
        (v.name, f"{v.last_active.astimezone():%Y-%m-%d %H:%M}", v.runs, bytes_text(v.bytes))
        for v in visits
    ]
    return Result(
        [asdict(visit) | {"last_active": visit.last_active.isoformat()} for visit in visits],
        table(("id", "last active", "runs", "disk"), rows),
    )


def _access() -> "Access":
    from convscope.sharing.access import Access
    from convscope.workspace.workspace import default_folder

    return Access(default_folder())
