"""Remakes the policy that ships, and the record of the search that the Search page opens on.

python scripts/make_shipped_policy.py [CIFAR10]

CIFAR10 is `cifar10`, or a folder of `.npz` files. The search has the default settings.
"""

import sys
import tempfile

import convscope
from convscope.data.augmentation.policy import SHIPPED
from convscope.files import write_atomically
from convscope.search.augmentation.record import EXAMPLE
from convscope.studies.policy_verdict import controller_verdict
from convscope.workspace import Status, Workspace


def main(cifar10: str = "cifar10") -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        run = convscope.search_policy(cifar10, workspace=workspace)
        assert run.status is Status.FINISHED, run.note
        record = convscope.policy_search_record(run, workspace=workspace)
    record = record.model_copy(update={"data": "cifar10"})
    policy = record.policy()
    write_atomically(EXAMPLE, record.model_dump_json().encode())
    write_atomically(SHIPPED / f"{policy.name}.json", policy.file())
    print(controller_verdict(record))


if __name__ == "__main__":
    main(*sys.argv[1:])
