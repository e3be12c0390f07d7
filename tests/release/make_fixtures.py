"""Makes the files in `0.2.0/`: what a user of that release has stored, and what it said of them.

Run it with that release, commit da1e2e5, on the path. The files are never made again with later
code, since they stand for what people already have.

    PYTHONPATH=RELEASE python tests/release/make_fixtures.py tests/release/0.2.0
"""

import json
import platform
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import convscope
from convscope.architecture import to_yaml
from convscope.workspace.networks import save

CLASSIFIER = """
format: 1
name: little
input: [3, 16, 16]
layers:
  - {block: conv, channels: 8, stride: 2, id: stem}
  - {block: conv, channels: 16, id: block1}
  - {block: conv, channels: 16, stride: 2, id: block2}
  - {block: classifier, id: head}
"""
STUDENT = """
format: 1
name: student
input: [3, 16, 16]
layers:
  - {block: conv, channels: 8, stride: 2, id: stem}
  - {block: se, id: gate}
  - {block: classifier, id: head}
"""
DETECTOR = """
format: 1
name: finder
input: [3, 64, 64]
layers:
  - {block: conv, channels: 8, stride: 2, id: stem}
  - {block: conv, channels: 8, stride: 2, id: down2}
  - {block: conv, channels: 8, stride: 2, id: down3}
  - {block: conv, channels: 8, stride: 2, id: down4}
  - {block: detect, bins: 4, hidden: 8, depth: 1, from: [down3, down4], id: head}
"""
COLOURS = {"blue": (40, 60, 220), "green": (40, 200, 60), "red": (220, 40, 40)}


def draw(random, side, colour):
    """Returns an image of one rectangle, and its box."""
    image = Image.new("RGB", (side, side), (int(random.integers(0, 120)),) * 3)
    left, top = random.integers(0, side // 2, 2)
    width, height = random.integers(side // 4, side // 2, 2)
    ImageDraw.Draw(image).rectangle((left, top, left + width, top + height), COLOURS[colour])
    return image, np.array([left + width / 2, top + height / 2, width, height]) / side


def write_data(folder):
    random = np.random.default_rng(0)
    for name in (*(f"colours/{colour}" for colour in COLOURS), "boxes/images", "boxes/labels"):
        (folder / name).mkdir(parents=True)
    (folder / "boxes/classes.txt").write_text("\n".join(COLOURS))
    for label, colour in enumerate(COLOURS):
        for number in range(30):
            draw(random, 16, colour)[0].save(folder / f"colours/{colour}/{number}.png")
        for number in range(12):
            image, box = draw(random, 64, colour)
            image.save(folder / f"boxes/images/{colour}{number}.png")
            line = " ".join(map(str, (label, *box)))
            (folder / f"boxes/labels/{colour}{number}.txt").write_text(line)


def make_runs(workspace):
    def stop_early(runs):
        if runs[0].progress > 0.4:
            workspace.runs.stop(runs[0].id)

    def train(network, data, **options):
        options |= {"precision": "float32", "threads": 1}  # which every machine can resume
        return convscope.train(network, data, workspace=workspace, **options)[0]

    def compress(**options):
        return convscope.compress_run(finished, workspace=workspace, **options)

    finished = train("little", "colours", epochs=10)
    return {
        "finished": finished,
        "extended": convscope.extend(finished.id, 2, workspace=workspace),
        "stopped": train("little", "colours", epochs=60, seeds=[1], watch=stop_early),
        "channels": compress(channels=0.5, epochs=1),
        "low rank": compress(low_rank=0.5, epochs=1),
        "sparse": compress(weights=0.5, epochs=1),
        "distilled": compress(student=convscope.from_yaml(STUDENT), epochs=2),
        "int8": compress(int8=True),
        "stopped compression": compress(channels=0.5, epochs=60, watch=stop_early),
        "detector": train(convscope.from_yaml(DETECTOR), "boxes", epochs=30),
    }


def first_outputs(workspace, run):
    """Returns what a run's model gives for the first test image of its data."""
    model = convscope.load_model(run, workspace=workspace)
    pixels = convscope.load_data(run.data, workspace=workspace).splits["test"].images[0]
    batch = model.preprocessing.tensor(Image.fromarray(pixels))
    return model.logits(batch).flatten()[:16].tolist()


def main(out, scratch):
    workspace = convscope.Workspace(scratch / "workspace")
    write_data(scratch)
    names = [convscope.keep_data(scratch / n, workspace=workspace) for n in ("colours", "boxes")]
    network = save(workspace, convscope.from_yaml(CLASSIFIER))
    draft = convscope.from_yaml(STUDENT).replace(name="unsaved")
    workspace.choices.put("network", json.dumps(draft.as_data()))
    runs = make_runs(workspace)
    assert runs["stopped"].status == runs["stopped compression"].status == "stopped", "Try again."
    search = convscope.search_networks(
        "little", "colours", method="random", trials=2, epochs=1, workspace=workspace
    )
    policy_search = convscope.search_policy(
        "colours", child="little", children=8, images=30, epochs=4, workspace=workspace
    )
    policy = convscope.save_policy(policy_search, "mine", workspace=workspace)
    (runs["with policy"],) = convscope.train(
        "little", "colours", epochs=1, policy="mine", workspace=workspace
    )
    convscope.export_model(runs["channels"], "run", out / "run.convscope", workspace=workspace)
    listed = [run for run in convscope.list_runs(workspace=workspace) if not run.shipped]
    data = {name: convscope.load_data(name, workspace=workspace) for name in names}
    record = convscope.policy_search_record(policy_search, workspace=workspace)
    values = {
        "ids": {kind: run.id for kind, run in runs.items()},
        "runs": [run.model_dump(mode="json") for run in listed],
        "curve_lengths": {run.id: len(workspace.runs.curve(run.id)) for run in listed},
        "outputs": {r.id: first_outputs(workspace, r) for r in listed if r.status == "finished"},
        "data": {
            name: {"classes": one.classes, "counts": one.counts, "fingerprint": one.fingerprint}
            for name, one in data.items()
        },
        "network": to_yaml(network),
        "draft": to_yaml(draft),
        "link": convscope.make_link("little", workspace=workspace),
        "search": search.as_data(),
        "policy_search": {"id": policy_search.id} | record.model_dump(mode="json"),
        "policy": policy.as_data(),
    }
    (out / "values.json").write_text(json.dumps(values, separators=(",", ":")) + "\n")
    shutil.make_archive(out / "workspace", "zip", workspace.folder)


if __name__ == "__main__":
    platform.node = lambda: "laptop"  # latencies are kept under the machine's name
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
