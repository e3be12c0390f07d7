"""Small copies of the layouts in which well-known data sets are published."""

import json
import tarfile
from collections import namedtuple
from functools import cache
from io import BytesIO

import numpy as np
import openpyxl
import pyarrow
from PIL import Image, ImageDraw
from pyarrow import parquet
from scipy.io import savemat

from tests.data.pictures import encoded, write_zip

Sample = namedtuple("Sample", "n label split number")
CLASSES = ("ant", "bee", "fly")
SPLITS = ("train", "train", "train", "train", "val", "test")
ALL = [Sample(n, CLASSES[n % 3], SPLITS[n // 3], n % 3) for n in range(18)]
TRAIN, VAL, TEST = ([s for s in ALL if s.split == split] for split in ("train", "val", "test"))
BOX = (4, 6, 20, 18)


@cache
def photo(n, format="PNG"):
    return encoded(
        Image.fromarray(np.random.default_rng(n).integers(0, 256, (24, 32, 3), "u1")), format
    )


def mask(n, format="PNG"):
    image = Image.new("L", (32, 24))
    ImageDraw.Draw(image).circle((8 + n, 12), 6, 255)
    return encoded(image, format)


def files(pattern, samples=ALL, content=photo):
    return {pattern.format(**s._asdict()): content(s.n) for s in samples}


def text(header, row, samples=ALL):
    lines = [row(s) if callable(row) else row.format(**s._asdict()) for s in samples]
    return "\n".join([header] * bool(header) + lines) + "\n"


def one_hot(sample, yes="1", no="0"):
    return ",".join(yes if label == sample.label else no for label in CLASSES)


def by_split(make, splits=("train", "val", "test")):
    parts = (make(split, [s for s in ALL if s.split == split]) for split in splits)
    return {name: content for part in parts for name, content in part.items()}


def zipped(members):
    return write_zip(BytesIO(), members).getvalue()


def tarred(members):
    file = BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, BytesIO(content))
    return file.getvalue()


def workbook(rows):
    book, file = openpyxl.Workbook(), BytesIO()
    book.active.append(["Collected in June"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(file)
    return file.getvalue()


def matlab(**arrays):
    file = BytesIO()
    savemat(file, arrays)
    return file.getvalue()


def hugging_face(samples, features, record):
    rows = [{"image": {"bytes": photo(s.n), "path": None}, **record(s)} for s in samples]
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    file = BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(rows, metadata=metadata), file)
    return file.getvalue()


def cvat(shape):
    entries = (
        f'<image name="{s.n}.png" subset="{s.split.title()}" width="32" height="24">'
        f"{shape.format(s.label)}</image>"
        for s in ALL
    )
    return f'<?xml version="1.0" encoding="utf-8"?><annotations>{"".join(entries)}</annotations>'


def labelme(sample, kind, points):
    shapes = [{"label": sample.label, "points": points, "shape_type": kind}]
    return json.dumps({"version": "5.2", "shapes": shapes, "imagePath": f"..\\{sample.n}.png"})


def voc(label):
    edges = "<xmin>4</xmin><ymin>6</ymin><xmax>20</xmax><ymax>18</ymax>"
    return f"<annotation><object><name>{label}</name><bndbox>{edges}</bndbox></object></annotation>"


CLASS_LABEL = {"names": CLASSES, "_type": "ClassLabel"}
FLAT = files("images/p{n}.png")
FOLDERS = files("{label}/p{n}.png")
UNLABELLED = {f"test/u{n}.png": photo(n) for n in range(100, 106)}
SUBMISSION = "id,label\n" + "".join(f"u{n},ant\n" for n in range(100, 106))

# Each gives every sample its own class and its own split.
WITH_SPLITS = {
    "a table beside split folders": lambda: (
        files("{split}/{label}/{n}.png")
        | {"all.csv": text("path,label", "{split}/{label}/{n}.png,{label}")}
    ),
    "a table of bare names beside flat split folders": lambda: (
        files("set/{split}/imgs/{n}.png") | {"set/labels.csv": text("id,label", "{n},{label}")}
    ),
    "birds 525": lambda: (
        files("{split}/{label}/{n}.png")
        | {
            "birds.csv": text(
                "class id,filepaths,labels,data set",
                "{number}.0,{split}/{label}/{n}.png,{label},{split}",
            )
        }
    ),
    "imagenette": lambda: (
        files("{split}/{label}/{n}.png")
        | {
            "noisy.csv": text(
                "path,noisy_0,noisy_50,is_valid",
                lambda s: (
                    f"{s.split}/{s.label}/{s.n}.png,{s.label},{CLASSES[s.n % 2]},{s.split == 'val'}"
                ),
            )
        }
    ),
    "tiny imagenet": lambda: (
        files("train/{label}/images/{label}_{n}.png", TRAIN)
        | files("{split}/images/{split}_{n}.png", VAL + TEST)
        | {
            f"train/{c}/{c}_boxes.txt": text("", "{label}_{n}.png\t0\t{n}\t20\t18", TRAIN[at::3])
            for at, c in enumerate(CLASSES)
        }
        | by_split(
            lambda split, own: {
                f"{split}/{split}_annotations.txt": text(
                    "", "{split}_{n}.png\t{label}\t0\t{n}\t9\t9", own
                )
            },
            ("val", "test"),
        )
        | {"wnids.txt": "\n".join(CLASSES)}
    ),
    "food-101": lambda: (
        files("food/images/{label}/{n}.png")
        | by_split(lambda split, own: {f"food/meta/{split}.txt": text("", "{label}/{n}", own)})
        | {
            "food/meta/train.json": json.dumps({c: [f"{c}/0"] for c in CLASSES}),
            "food/meta/classes.txt": "\n".join(CLASSES),
        }
    ),
    "textures in folds": lambda: (
        files("images/{label}/{label}_{n}.png")
        | by_split(
            lambda split, own: {f"labels/{split}1.txt": text("", "{label}/{label}_{n}.png", own)}
        )
        | {
            "labels/test2.txt": text("", "{label}/{label}_{n}.png", TRAIN[:6]),
            "labels/train10.txt": text("", "{label}/{label}_{n}.png", TEST),
        }
    ),
    "lists for caffe": lambda: (
        FLAT
        | by_split(lambda split, own: {f"{split}.txt": text("", "images/p{n}.png {label}", own)})
    ),
    "isic 2018": lambda: by_split(
        lambda split, own: (
            files(f"ISIC2018_Task3_{split.title()}_Input/ISIC_00{{n}}.png", own)
            | {
                f"ISIC2018_Task3_{split.title()}_GroundTruth.csv": text(
                    "image,ant,bee,fly", lambda s: f"ISIC_00{s.n},{one_hot(s, '1.0', '0.0')}", own
                )
            }
        )
    ),
    "roboflow": lambda: by_split(
        lambda split, own: (
            files("{split}/{n}_jpg.rf.ab.png", own)
            | {
                f"{split}/_classes.csv": text(
                    "filename, ant, bee, fly, Unlabeled",
                    lambda s: f"{s.n}_jpg.rf.ab.png, {one_hot(s)}, 0",
                    own,
                )
            }
        )
    ),
    "imagefolder": lambda: by_split(
        lambda split, own: (
            files("data/{split}/{n}.png", own)
            | {
                f"data/{split}/metadata.jsonl": text(
                    "",
                    lambda s: json.dumps(
                        {"file_name": f"{s.n}.png", "text": f"photo {s.n}", "label": s.label}
                    ),
                    own,
                )
            }
        )
    ),
    "parquet": lambda: (
        by_split(
            lambda split, own: {
                f"data/{split}-00000-of-00001.parquet": hugging_face(
                    own, {"label": CLASS_LABEL}, lambda s: {"label": s.number}
                )
            }
        )
        | {"README.md": "---"}
    ),
    "splits under any heading": lambda: (
        FLAT
        | {
            "a.csv": text("Bild;Teil;Art;dataset", "p{n}.png;{split};{label};clinic").replace(
                "\n", "\r\n"
            )
        }
    ),
    "splits in a second table": lambda: (
        FOLDERS | {"parts.csv": text("file,use", "p{n}.png,{split}")}
    ),
    "a flag for each split": lambda: (
        FLAT
        | {
            "a.csv": text(
                "id,kind,train,val,test",
                lambda s: f"p{s.n},{s.label},{s in TRAIN},{s in VAL},{s in TEST}",
            )
        }
    ),
    "splits as they are typed": lambda: (
        FLAT
        | {
            "a.csv": text("id,label,split", "p{n},{label},{split}.").replace(
                "val", "\uff36\uff21\uff2c"
            )
        }
    ),
    "oxford flowers": lambda: (
        {f"jpg/image_{s.n + 1:05}.jpg": photo(s.n) for s in ALL}
        | files("segmim/segmim_{n:05}.jpg", content=lambda n: photo(n + 50))
        | {
            "imagelabels.mat": matlab(labels=np.array([s.label for s in ALL], object)),
            "setid.mat": matlab(trnid=range(1, 13), valid=range(13, 16), tstid=range(16, 19)),
        }
    ),
    "short tables under another heading": lambda: (
        FLAT
        | by_split(
            lambda split, own: {f"{split}.csv": text("id,insect,seen", "p{n},{label},{n}.5", own)}
        )
    ),
    "cvat tags": lambda: files("images/{n}.png") | {"annotations.xml": cvat('<tag label="{}"/>')},
    "a zip a split": lambda: by_split(
        lambda split, own: {f"{split}.zip": zipped(files("{label}/{n}.png", own))}
    ),
    "a tar": lambda: {"set.tgz": tarred(files("./set/{split}/{label}/{n}.png"))},
    "a copy inside": lambda: (
        files("{split}/{label}/{n}.png") | files("again/{split}/{label}/{n}.png")
    ),
}

# Each gives every sample its own class, and no split.
WITHOUT_SPLITS = {
    "ham10000": lambda: (
        files("HAM_images_part_1/ISIC_{n}.png", ALL[:9])
        | files("HAM_images_part_2/ISIC_{n}.png", ALL[9:])
        | files("ham_images_part_1/ISIC_{n}.png", ALL[:9])
        | {
            "metadata.csv": text(
                "lesion_id,image_id,dx,dx_type,age,sex,dataset",
                lambda s: f"L{s.n // 2},ISIC_{s.n},{s.label},t{s.n % 2},{s.n % 4}0,m,v{s.n % 2}",
            ),
            "hmnist.csv": ",".join(f"pixel{n}" for n in range(784)),
        }
    ),
    "folders by camera": lambda: (
        files("north/{n}.png", ALL[:9])
        | files("south/{n}.png", ALL[9:])
        | {"a.csv": text("file,species", "{n}.png,{label}")}
    ),
    "classes inside parts": lambda: (
        files("batch_1/{label}/{n}.png", ALL[:9]) | files("batch_2/{label}/{n}.png", ALL[9:])
    ),
    "classes inside patients": lambda: (
        files("10253/{label}/{n}.png", ALL[:9]) | files("10254/{label}/{n}.png", ALL[9:])
    ),
    "classes beside a preview": lambda: (
        files("images/{label}/{n}.png") | {"docs/preview.png": photo(99)}
    ),
    "classes beside their copy": lambda: FOLDERS | files("flowers/{label}/p{n}.png"),
    "classes beside images to predict": lambda: FOLDERS | UNLABELLED,
    "a competition": lambda: (
        files("train/{n}.png")
        | UNLABELLED
        | {
            "train.csv": text("id,insect", "{n},{label}"),
            "test.csv": "id\nu100\n",
            "sampleSubmission.csv": SUBMISSION,
        }
    ),
    "a competition that numbers each folder from 0": lambda: (
        files("train/{n}.png")
        | {f"test/{n}.png": photo(100 + n) for n in range(9)}
        | {"trainLabels.csv": text("id,label", "{n},{label}")}
    ),
    "a competition in zips": lambda: {
        "train.zip": zipped(files("train/{n}.png")),
        "test.zip": zipped(UNLABELLED),
        "labels.csv.zip": zipped({"labels.csv": text("id,breed", "{n},{label}")}),
    },
    "dogs against cats": lambda: (
        files("train/{label}.{n}.png") | UNLABELLED | {"sample_submission.csv": SUBMISSION}
    ),
    "a submission by another name": lambda: (
        files("train/{label}/{n}.png") | UNLABELLED | {"sample.csv": SUBMISSION}
    ),
    "a table of a few": lambda: (
        FOLDERS
        | {
            "odd.csv": text(
                "file,label", lambda s: f"p{s.n}.png,{'dark' if s.n % 2 else 'blurred'}", ALL[:5]
            )
        }
    ),
    "a table of a few, with the same classes": lambda: (
        FOLDERS | {"some.csv": text("file,label", "p{n}.png,{label}", ALL[:7])}
    ),
    "a table that numbers the folders": lambda: (
        FOLDERS | {"a.csv": text("file,label", "p{n}.png,{number}")}
    ),
    "a table that names the folders": lambda: (
        files("n0{number}/p{n}.png") | {"a.csv": text("file,label", "p{n}.png,{label}")}
    ),
    "namesakes in class folders": lambda: (
        {f"{s.label}/{s.n // 3}.png": photo(s.n) for s in ALL}
        | {"a.csv": text("file,class", lambda s: f"{s.n // 3}.png,{s.label}")}
    ),
    "notes": lambda: (
        files("{label}/{n}.png")
        | {
            "notes.csv": "no;météo\n1;grêle\n2;été\n".encode("cp1252"),
            "a.json": "{",
            "b.xlsx": "x",
            "c.tsv": '"',
            "d.txt": "1\n2\n",
        }
    ),
    "names and numbers": lambda: (
        FLAT
        | {
            "a.csv": text(
                "image,class_id,species,sex", lambda s: f"p{s.n},{s.number},{s.label},{s.n % 2}"
            )
        }
    ),
    "a flag that says an image is sound": lambda: (
        FLAT | {"a.csv": text("name,label,is_valid", "p{n}.png,{label},True")}
    ),
    "one-hot beside a flag": lambda: (
        FLAT
        | {
            "a.csv": text(
                "id,ant,bee,fly,age,difficult",
                lambda s: f"p{s.n},{one_hot(s, 'TRUE', 'FALSE')},{s.n % 5},{s.n % 2}",
            )
        }
    ),
    "a table a class": lambda: (
        FLAT
        | {
            f"{c}.csv": text("file,label", "p{n}.png,{label}", ALL[at::3])
            for at, c in enumerate(CLASSES)
        }
    ),
    "label studio": lambda: (
        FLAT
        | {
            "export.json": json.dumps(
                [
                    {
                        "id": s.n,
                        "data": {"image": f"/data/upload/3/0a1b2c3d-p{s.n}.png"},
                        "annotations": [{"result": [{"value": {"choices": [s.label]}}]}],
                    }
                    for s in ALL
                ]
            )
        }
    ),
    "an object of names": lambda: (
        FLAT | {"labels.json": json.dumps({f"p{s.n}.png": s.label for s in ALL})}
    ),
    "a workbook": lambda: (
        files("{n:04}.png")
        | {"labels.xlsx": workbook([("No", "Finding"), *((s.n, s.label) for s in ALL)])}
    ),
    "ids without their zeros": lambda: (
        files("{n:06}.png") | {"a.csv": text(",id,label", lambda s: f"{17 - s.n},{s.n},{s.label}")}
    ),
    "ids with decimals": lambda: (
        files("1{n:03}.png") | {"a.csv": text("id;label", "1{n:03},0;{label}")}
    ),
    "ids with grouped digits": lambda: (
        files("1{n:03}.png") | {"a.csv": text("id,label", '"1,{n:03}",{label}')}
    ),
    "ids that were rounded": lambda: (
        files("2{n:02}456789012.png") | {"a.csv": text("id,label", "2.{n:02}457E+11,{label}")}
    ),
    "images that were converted": lambda: FLAT | {"a.csv": text("file,label", "p{n}.tif,{label}")},
    "windows text in a column of notes": lambda: (
        FLAT | {"a.csv": text("file;label;notes", "p{n}.png;{label};été").encode("cp1252")}
    ),
    "masks in folders": lambda: (
        files("{label}/images/{n}.png") | files("{label}/masks/{n}.png", content=mask)
    ),
    "masks by name": lambda: (
        FOLDERS
        | files("{label}/p{n}_mask.png", content=mask)
        | files("{label}/p{n}_mask_1.png", ALL[:2], mask)
    ),
    "masks as jpeg, under other names": lambda: (
        files("photos/{label}/a{n}.png")
        | files("Ground Truth/{label}/b{n}.jpg", content=lambda n: mask(n, "JPEG"))
    ),
    "masks under their images' names": lambda: (
        files("{label}/{n}.jpg") | files("{label}/{n}.png", content=mask)
    ),
    "thumbnails": lambda: (
        FOLDERS | files("{label}/thumbs/p{n}.png", content=lambda n: photo(n + 50))
    ),
    "a row of totals": lambda: (
        FLAT
        | {
            "a.csv": text("id,ant,bee,fly", lambda s: f"p{s.n},{one_hot(s, '1E+00')}")
            + "Total,6,6,6"
        }
    ),
    "a class called train": lambda: (
        FLAT | {"a.csv": text("id,ant,bee,fly,train", lambda s: f"p{s.n},{one_hot(s)},0")}
    ),
    "superpixels": lambda: (
        FLAT
        | files("images/p{n}_superpixels.png", content=lambda n: photo(n + 50))
        | {"a.csv": text("image_id,dx", "p{n},{label}")}
    ),
    "a zip a class": lambda: {
        f"{c}.zip": zipped(files("{label}/{n}.png", ALL[at::3])) for at, c in enumerate(CLASSES)
    },
    "a zipped table and a broken archive": lambda: (
        FLAT
        | {
            "a.csv.zip": zipped({"a.csv": text("file,label", "p{n}.png,{label}")}),
            "b.zip": "x",
            "c.parquet": "x",
        }
    ),
    "ids as formulas": lambda: (
        files("{n:04}.png") | {"a.csv": text("id,label", '="{n:04}",{label}')}
    ),
    "an example of answers": lambda: (
        files("train/{label}/{n}.png")
        | UNLABELLED
        | {"example.csv": SUBMISSION.replace("0,ant", "0,bee")}
    ),
    "chest x-rays, a few with boxes": lambda: (
        files("images_001/images/{n}.png", ALL[:9])
        | files("images_002/images/{n}.png", ALL[9:])
        | {
            "entries.csv": text("Image Index,Finding Labels,View", "{n}.png,{label},{split}-view"),
            "boxes.csv": text(
                "Image Index,Finding Label,Bbox [x,y,w,h]", "{n}.png,{label},4,6,9,9", ALL[:3]
            ),
        }
    ),
    "a backup": lambda: (
        FLAT | {"a.csv": text("file,label", "p{n}.png,{label}"), "backup.zip": zipped(FLAT)}
    ),
    "ppm": lambda: files("{label}/{n}.ppm", content=lambda n: photo(n, "PPM")),
}

# Each gives every sample one box of its class, at `BOX`.
WITH_BOXES = {
    "tensorflow csv": lambda: by_split(
        lambda split, own: (
            files("{split}/{n}.png", own)
            | {
                f"{split}/_annotations.csv": text(
                    "filename,width,height,class,xmin,ymin,xmax,ymax",
                    "{n}.png,32,24,{label},4,6,20,18",
                    own,
                )
            }
        )
    ),
    "retinanet csv": lambda: FLAT | {"a.csv": text("", "images/p{n}.png,4,6,20,18,{label}")},
    "open images": lambda: (
        FLAT
        | {
            "a.csv": text(
                "ImageID,LabelName,XMin,XMax,YMin,YMax", "p{n},{label},0.125,0.625,0.25,0.75"
            )
        }
    ),
    "corner and size": lambda: (
        FLAT | {"a.csv": text("image,width,height,x,y,w,h,name", "p{n},32,24,4,6,16,12,{label}")}
    ),
    "centre and size": lambda: (
        FLAT
        | {"a.csv": text("image,x_center,y_center,width,height,label", "p{n},12,12,16,12,{label}")}
    ),
    "a list of corner and size": lambda: (
        FLAT | {"a.csv": text("image_id,bbox,class", 'p{n},"[4.0, 6.0, 16.0, 12.0]",{label}')}
    ),
    "create ml": lambda: (
        FLAT
        | {
            "a.json": json.dumps(
                [
                    {
                        "image": f"p{s.n}.png",
                        "annotations": [
                            {
                                "label": s.label,
                                "coordinates": {"x": 12, "y": 12, "width": 16, "height": 12},
                            }
                        ],
                    }
                    for s in ALL
                ]
            )
        }
    ),
    "parquet": lambda: {
        "train.parquet": hugging_face(
            ALL,
            {"objects": {"feature": {"category": CLASS_LABEL}}},
            lambda s: {"objects": {"id": [s.n], "bbox": [[4, 6, 16, 12]], "category": [s.number]}},
        )
    },
    "labelme rectangles": lambda: (
        files("{n}.png") | {f"{s.n}.json": labelme(s, "rectangle", [[20, 6], [4, 18]]) for s in ALL}
    ),
    "labelme polygons": lambda: (
        files("{label}/{n}.png")
        | {f"json/{s.n}.json": labelme(s, "polygon", [[4, 9], [20, 6], [9, 18]]) for s in ALL}
    ),
    "cvat boxes": lambda: (
        files("images/{n}.png")
        | {"annotations.xml": cvat('<box label="{}" xtl="4" ytl="6" xbr="20" ybr="18"/>')}
    ),
    "cvat turned boxes": lambda: (
        files("images/{n}.png")
        | {
            "annotations.xml": cvat(
                '<box label="{}" xtl="6" ytl="4" xbr="18" ybr="20" rotation="90"/>'
            )
        }
    ),
}

# Each has two plausible readings. The choice picks the one in which the samples have their classes.
AMBIGUOUS = {
    "two columns": (
        lambda: (
            FLAT
            | {"a.csv": text("file,kind,weather", lambda s: f"p{s.n}.png,{s.label},w{s.n % 2}")}
        ),
        "label_column",
        "kind",
        "weather",
    ),
    "fine and coarse": (
        lambda: (
            FLAT
            | {
                "a.csv": text(
                    "file,fine_label,coarse_label",
                    lambda s: f"p{s.n}.png,{s.label},{s.label == 'ant'}",
                )
            }
        ),
        "label_column",
        "fine_label",
        "coarse_label",
    ),
    "two tables": (
        lambda: (
            FLAT
            | {
                "a.csv": text("file,label", "p{n}.png,{label}"),
                "b.csv": text("file,label", lambda s: f"p{s.n}.png,k{s.n % 2}"),
            }
        ),
        "labels",
        "a.csv",
        "b.csv",
    ),
    "a table that contradicts the folders": (
        lambda: FOLDERS | {"a.csv": text("file,label", lambda s: f"p{s.n}.png,{CLASSES[s.n % 2]}")},
        "labels",
        "folders",
        "a.csv",
    ),
    "lettered folders and a table": (
        lambda: (
            files("A/{n}.png", ALL[:9])
            | files("B/{n}.png", ALL[9:])
            | {"a.csv": text("Bild,Befund", "{n}.png,{label}")}
        ),
        "labels",
        "a.csv",
        "folders",
    ),
    "attributes beside boxes without classes": (
        lambda: (
            FLAT
            | {
                "a.csv": text("id,look", "p{n},{label}"),
                "b.csv": text("id,x_1,y_1,width,height", "p{n},4,6,9,9"),
            }
        ),
        "labels",
        "a.csv",
        "boxes",
    ),
    "two levels of folders": (
        lambda: files("colour/{label}/{n}.png", ALL[:9]) | files("grey/{label}/{n}.png", ALL[9:]),
        "labels",
        "subfolders",
        "folders",
    ),
    "a column that contradicts the folders": (
        lambda: (
            files("{split}/{label}/{n}.png")
            | {"a.csv": text("file,split", lambda s: f"{s.n}.png,{SPLITS[-1 - s.n // 3]}")}
        ),
        "splits",
        "folders",
        "tables",
    ),
    "oxford pets": (
        lambda: (
            files("images/{label}_{n}.png")
            | files("annotations/trimaps/{label}_{n}.png", content=mask)
            | {f"annotations/xmls/{s.label}_{s.n}.xml": voc("insect") for s in TRAIN}
            | {
                "annotations/list.txt": text(
                    "#Image CLASS-ID SPECIES",
                    lambda s: f"{s.label}_{s.n} {s.number + 1} {s.number // 2 + 1}",
                )
            }
            | {
                "annotations/trainval.txt": text("", "{label}_{n} {number} 1", TRAIN + VAL),
                "annotations/test.txt": text("", "{label}_{n} {number} 1", TEST),
            }
        ),
        "labels",
        "names",
        "boxes",
    ),
    "class folders with a table of boxes": (
        lambda: FOLDERS | {"a.csv": text("file,x1,y1,x2,y2", "p{n}.png,4,6,20,18")},
        "labels",
        "folders",
        "boxes",
    ),
}
