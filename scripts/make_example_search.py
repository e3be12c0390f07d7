"""Remakes the search that the Search page opens on. Its times mean most on an idle machine.

python scripts/make_example_search.py
"""

import json
import tempfile

import convscope
from convscope.studies.searches import EXAMPLE, EXAMPLE_FILE
from convscope.workspace import Status, Workspace


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        found = convscope.search_networks(
            "tiny-plain",
            "fashion-mini",
            spaces=["widths", "strides"],
            trials=16,
            max_macs="10M",
            workspace=Workspace(folder),
        )
    assert found.run.status is Status.FINISHED, found.run.note
    run = found.run.model_copy(update={"id": EXAMPLE, "shipped": True, "study": EXAMPLE})
    stored = {"run": run.model_dump(mode="json"), "record": found.record.model_dump(mode="json")}
    EXAMPLE_FILE.write_text(json.dumps(stored) + "\n")
    print(found.tally, f"in {found.record.seconds:.0f} s")


if __name__ == "__main__":
    main()
