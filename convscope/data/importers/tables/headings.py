"""The headings that published tables use. Each is matched in the form that `key_of` gives."""

import re

FILE = re.compile(r"(image|img|file|photo|picture)s?(name|id|path|file)*|(path|fname)s?")
# Of two columns that give the same classes the earlier is taken, so names win over numbers.
LABELS = (
    *("classname", "labelname", "categoryname", "label", "labels", "class", "category", "target"),
    *("species", "breed", "diagnosis", "classid", "labelid"),
)
SURE_LABELS = {"classname", "labelname", "label", "labels", "class", "target", "classid", "labelid"}
LIKELY_LABEL = re.compile(
    r".*(label|class|classe|klasse|category|categorie|kategorie|choice|diagnosis)(e?s)?"
    r"(name|id|idx|index)?|species|breed|dx|findings?|disease|groundtruth|gt|truth|clase"
    r"|categories"
)
SPLIT = re.compile(r".*split|(data|sub)?set|partition|usage|phase|stage")
SPLIT_FLAG = re.compile(r"(?:is|in|for)?(train|val|test)(?:ing|id|idation)?(?:set|image|img)?")
# Facts about a file or its making, and a model's answers.
NOT_A_LABEL = re.compile(
    r"(image|img|original|file)?(width|height|size|format|depth|channels|[wh])|roi.*|unnamed\d*"
    r"|(lesion|patient|subject|study|image|annotation|user|task)?id|index|k?fold\d*|subject|patient"
    r"|.*(date|time|timestamp|url)|(created|updated)at|licen[sc]e.*|annotator|author|photographer"
    r"|source|credits?|notes?|comments?|remarks?|caption|description|pred.*|confidence"
)
# These are labels only if the table has nothing else.
ATTRIBUTE = re.compile(r"age.*|sex|gender|locali[sz]ation|anatom.*|site|camera|device|year|.*type")


def key_of(heading: str) -> str:
    """A heading in small letters and digits. Of a nested `objects.label`, the last part counts."""
    return re.sub(r"[\W_]", "", re.sub(r"^(?!roi)(\w+\.)+(?=\w)", "", heading.lower()))


def is_known(key: str) -> bool:
    return key in LABELS or bool(FILE.fullmatch(key))
