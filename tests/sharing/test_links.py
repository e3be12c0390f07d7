import base64
import json
import random
import tracemalloc
import zlib

import pytest

from convscope import cli
from convscope.api.linking import make_link
from convscope.architecture import Architecture, gallery
from convscope.architecture.links import MAX_CHARACTERS, Link, read_link
from convscope.errors import InputError

SE = gallery.load("tiny-se")
FIRST_FORMAT = (
    "http://localhost:8501/train?network="
    "1.eNpLyy_KTSyxUjDkykvMTbVSyM9J4cpJrEwtKrZSiE7OzyvTUUjOSSwuzkzLTC2K5QIAgJ4QNg"
)


def link_to(content):
    return f"http://a/?network=1.{base64.urlsafe_b64encode(zlib.compress(content)).decode()}"


def test_every_gallery_network_comes_back_from_a_link_that_mail_can_carry():
    for name in gallery.names():
        address = make_link(name, page="inspect", server="https://school.example/cnn/")
        assert address.startswith("https://school.example/cnn/inspect?network=1.")
        assert len(address) < 2000
        assert read_link(address) == Link(gallery.load(name), "inspect")


def test_words_and_a_network_that_does_not_fit_survive():
    odd = SE.replace(name="no: <b>网络</b> & 100 %", layers=["classifier", "conv"])
    assert read_link(make_link(odd)) == Link(odd, "build")


def test_a_link_of_the_first_format_still_opens():
    network = Architecture.from_data({"name": "old", "layers": ["conv", "classifier"]})
    assert read_link(FIRST_FORMAT) == Link(network, "train")


def test_what_mail_and_chat_do_to_a_link_is_forgiven():
    address = make_link(SE)
    for changed in (f" {address}.\n", f"{address[:70]}\n {address[70:]}", f"{address}&from=chat"):
        assert read_link(changed).network == SE


def test_no_damage_opens_another_network():
    address = make_link(SE)
    start = address.index("=") + 1
    for end in range(start, len(address)):
        with pytest.raises(InputError):
            read_link(address[:end])
    for at in range(start + 2, len(address) - 2):  # the last letters hold spare bits
        changed = address[:at] + ("B" if address[at] == "A" else "A") + address[at + 1 :]
        try:
            assert read_link(changed).network == SE
        except InputError as error:
            assert "damaged" in str(error)


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("http://a/train", "holds no network"),
        ("http://[/?network=1.a", "damaged"),
        ("http://a/?network=1.é", "damaged"),
        ("http://a/?network=2.abc", "format 1, not 2. Upgrade"),
        ("http://a/?network=1." + "A" * MAX_CHARACTERS, "longer than the limit"),
        (link_to(b"layers: [nonesuch]"), "cannot be opened.*nonesuch"),
        (link_to(b"!!python/object/apply:os.getcwd []"), "cannot be opened"),
        (link_to(b"\xff\xfa\x00"), "cannot be opened"),
    ],
    ids=range(8),
)
def test_a_bad_link_is_refused_with_the_reason(address, expected):
    with pytest.raises(InputError, match=expected):
        read_link(address)


def test_a_link_is_not_unpacked_past_the_limit():
    address = link_to(b" " * 4_000_000)
    tracemalloc.start()
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_link(address)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


def test_a_network_too_large_for_a_link_is_sent_to_its_file():
    chance = random.Random(0)
    layers = [{"block": "conv", "id": f"a{chance.getrandbits(96):x}"} for _ in range(480)]
    with pytest.raises(InputError, match=r"too large for a link.*YAML"):
        make_link(SE.replace(layers=layers))


def test_the_command_line_makes_a_link_and_takes_it_as_a_model(capsys):
    def output(*arguments):
        assert cli.run([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    address = output("link", "tiny-se", "--page", "Train")["link"]
    assert read_link(address) == Link(SE, "train")
    assert output("summary", address) == output("summary", "tiny-se")
    for bad in (["tiny-se", "--page", "trian"], ["tiny-se", "--server", "x"], ["timm:resnet18"]):
        assert cli.run(["link", *bad]) == 2
    assert "Did you mean `train`?" in capsys.readouterr().err
