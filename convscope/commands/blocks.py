from argparse import Namespace

from convscope.commands import Commands, Result, table


def register(commands: Commands) -> None:
    commands.add("blocks", blocks)


def blocks(options: Namespace) -> Result:
    """List the blocks that a layer can name, and check the files in CONVSCOPE_BLOCKS."""
    from convscope.architecture.definitions import installed
    from convscope.blocks.own.folder import current_folder

    listed = [
        {
            "name": entry.name,
            "family": entry.family.value,
            "options": list(entry.options),
            "file": entry.code.path if entry.code else None,
        }
        for entry in sorted(installed().values(), key=lambda entry: bool(entry.code))
    ]
    problems = [problem.message for problem in current_folder().problems]
    rows = [(block["name"], block["family"], block["file"] or "") for block in listed]
    failure = "Some blocks are left out, as said above." if problems else ""
    text = table(("block", "family", "your file"), rows)
    return Result({"blocks": listed, "problems": problems}, text, failure)
