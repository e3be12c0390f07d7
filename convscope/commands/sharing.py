from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from convscope.commands import Commands, Result, table
from convscope.files import default_folder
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
    which.add_argument(
        "--delete-inactive", type=float, metavar="DAYS", help="delete those away for this long"
    )
    which.add_argument("--inactive", type=float, metavar="DAYS", help="only list those")
    which.add_argument("--recover", metavar="ID", help="make a recovery code for this visitor")


def code(options: Namespace) -> Result:
    """Show the access code of a shared server."""
    current = _access().renew() if options.new else _access().code
    return Result({"code": current}, current)


def visitors(options: Namespace) -> Result:
    """List or delete the visitors of a shared server, or help one back to their work."""
    access = _access()
    if options.recover:
        recovery_code = access.issue_recovery_code(options.recover)
        return Result({"recovery_code": recovery_code}, recovery_code)
    if options.delete:
        access.remove(options.delete)
    elif options.delete_all:
        access.remove(visit.id for visit in access.visits())
    elif options.delete_inactive is not None:
        access.remove(visit.id for visit in access.inactive_for(options.delete_inactive))
    visits = access.visits() if options.inactive is None else access.inactive_for(options.inactive)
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

    return Access(default_folder())
