import pytest

from convscope.errors import InputError
from tests.data.pictures import class_files, write_folder, write_zip

BY_CLASS = class_files({"café": 6, "dog, large": 6})
IMAGES = {f"images/{name.split('/')[1]}": content for name, content in BY_CLASS.items()}
ROWS = [tuple(reversed(name.split("/"))) for name in BY_CLASS]


def table(row='{file},"{label}"', header="file,label\n"):
    lines = (
        row.format(file=file, stem=file[:-4], upper=file.upper(), label=label, number=number)
        for number, (file, label) in enumerate(ROWS)
    )
    return header + "\n".join(lines) + "\n"


@pytest.fixture
def load(workspace, tmp_path):
    def load(text, images=IMAGES):
        content = text if isinstance(text, bytes) else text.encode()
        return workspace.data.load(write_folder(tmp_path / "set", images | {"labels.csv": content}))

    return load


@pytest.mark.parametrize(
    "text",
    [
        table(),
        table(header=""),
        "\ufeff" + table().replace("\n", "\r\n"),
        table().replace("\n", "\r"),
        table("{file};{label};;", "sep=;\nDatei;Klasse;;\n"),
        table("{file}\t{label}", "file\tlabel\n"),
        table(header="My photos,\n,\nfile,label\n") + ",\n\n",
        table('"{label}", {upper} ', "Class Name , Image\n"),
        table('{number},{stem},"{label}",me', ",id,label,photographer\n"),
        table('C:\\Users\\me\\images\\{file},"{label}"'),
        table().replace('1.jpg,"café', '1.jpg,"Café'),
        table().replace('1.jpg,"café', '1.jpg,"cafe\u0301'),
        table() + table(),
        table().encode("utf-16"),
        table('{file},"{label}",later', "file,label,split\n"),
        table('{file},"{label}\0"'),
    ],
)
def test_a_table_as_spreadsheets_save_it_equals_class_folders(load, workspace, tmp_path, text):
    data, folders = load(text), workspace.data.load(write_zip(tmp_path / "a.zip", BY_CLASS))
    assert data.outline.classes == ("café", "dog, large")
    assert (data.fingerprint, data.outline.skipped) == (folders.fingerprint, ())


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (table().encode("cp1252"), "not UTF-8"),
        (table() + "0-0.jpg,other\n", "line 14 calls `0-0.jpg` `other`, but line 2"),
        (table("{file},{label}"), "line 8 has more cells"),
        (table('{file},"{label}",{stem[2]}', "file,a,b\n"), "2 columns"),
        ("file,label\nnone.jpg,cat\n", "names none of the images"),
    ],
)
def test_an_ambiguous_table_gets_a_message(load, text, reason):
    with pytest.raises(InputError, match=reason):
        load(text)


def test_rows_without_an_image_and_images_without_a_row_are_listed(load):
    data = load(table().replace("0-0.jpg", "gone.jpg"))
    assert data.outline.skipped == (
        "`labels.csv`, line 2: there is no image `gone.jpg`.",
        "`images/0-0.jpg` has no label in `labels.csv`.",
    )


def test_splits_come_from_a_column_or_from_the_tables_names(load, workspace, tmp_path):
    text = table('{file},"{label}",train', "file,label,Split\n")
    data = load(text.replace('0.jpg,"café",train', '0.jpg,"café",Testing'))
    assert list(data.splits["test"].names) == ["images/0-0.jpg"]
    header, first, *rest = table().splitlines(keepends=True)
    tables = {"train.csv": (header + "".join(rest)).encode(), "test.csv": (header + first).encode()}
    by_name = workspace.data.load(write_zip(tmp_path / "two.zip", IMAGES | tables))
    assert by_name.fingerprint == data.fingerprint


def test_a_table_of_other_facts_does_not_override_folders(load, workspace, tmp_path):
    credits = table("{file},person {number}", "file,photographer\n")
    assert load(credits, BY_CLASS).outline.classes == ("café", "dog, large")
    asked_for = table("{file},{stem:.1}", "file,kind\n")
    (tmp_path / "set/kinds.csv").write_text(asked_for)
    assert workspace.data.load(tmp_path / "set/kinds.csv").outline.classes == ("0", "1")
