"""Compressed runs, made by the real job in this process, which saves starting a worker."""

import json
from io import BytesIO
from zipfile import ZipFile

from convscope.compress.options import make_compression
from convscope.jobs.kinds import job_for
from convscope.jobs.kinds.compress.planning import CompressRequest
from convscope.jobs.protocol import File, Orders, Update
from convscope.workspace import Status


def add(workspace, planned):
    run, files = planned
    workspace.runs.add([(run.model_copy(update={"status": Status.STOPPED}), files)], None)
    return run


def work(workspace, run, orders=Orders):
    runs = workspace.runs
    for event in job_for(workspace, runs.get(run.id), 1, local=True).events(orders):
        if isinstance(event, File):
            runs.write(run.id, event.name, event.content)
        elif isinstance(event, Update):
            runs.update(run.id, event.changes, curve=event.curve)
    return runs.get(run.id)


def planned(workspace, parent, student=None, **options):
    (one,) = CompressRequest(parent, make_compression(**options), student).plan(workspace)
    return add(workspace, one)


def compress(workspace, parent, student=None, **options):
    return work(workspace, planned(workspace, parent, student, **options))


def repacked(content, name, change):
    """A run file with one member changed. JSON is changed in place, and bytes are replaced."""
    result = BytesIO()
    with ZipFile(BytesIO(content)) as old, ZipFile(result, "w") as new:
        for member in old.namelist():
            data = old.read(member)
            if member == name and name.endswith(".json"):
                change(value := json.loads(data))
                data = json.dumps(value)
            elif member == name:
                data = change(data)
            new.writestr(member, data)
    return result
