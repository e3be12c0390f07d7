"""Who gets in. Other machines are made-up scopes, so nothing here listens anywhere."""

import asyncio
import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from starlette.datastructures import Headers
from starlette.requests import Request
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from components.common.guard import LoopbackOnly
from components.sharing import sign_in
from components.sharing.gate import VISITOR_HEADER, Gate
from convscope import cli
from convscope.launcher import hosts_for_others, shared_quota
from convscope.quota import Quota
from convscope.sharing import access as access_module
from convscope.sharing.access import Access
from convscope.sharing.visitor import Visitor

HERE, ELSEWHERE = "127.0.0.1", "192.0.2.7"


@dataclass
class Answer:
    reached: dict | None = None  # the scope that the app was given, if it was called
    status: int | None = None
    headers: Headers | None = None
    text: str = ""

    @property
    def visitors(self):
        return Headers(scope=self.reached).getlist(VISITOR_HEADER)

    @property
    def cookie(self):
        return self.headers["set-cookie"].partition(";")[0]


class Door:
    def __init__(self, guard):
        self.app = guard(self._inside)

    async def _inside(self, scope, receive, send):
        self._answer.reached = scope

    def ask(self, address="/", *, client=ELSEWHERE, kind="http", form=None, **headers):
        self._answer = answer = Answer()
        path, _, query = address.partition("?")
        named = {"host": "localhost:8501"} | {k.replace("_", "-"): v for k, v in headers.items()}
        scope = {
            "type": kind, "method": "GET" if form is None else "POST", "scheme": "http",
            "path": path, "query_string": query.encode(), "client": client and (client, 5),
            "headers": [(name.encode(), value.encode()) for name, value in named.items()],
        }  # fmt: skip

        async def receive():
            return {"type": "http.request", "body": form.encode()}

        async def send(message):
            if "status" in message:
                answer.status, answer.headers = message["status"], Headers(raw=message["headers"])
            answer.text += message.get("body", b"").decode()

        with ThreadPoolExecutor(1) as apart:  # browser tests leave a loop running on this thread
            apart.submit(asyncio.run, self.app(scope, receive, send)).result()
        return answer


@pytest.fixture
def access(home):
    return Access(home)


@pytest.fixture
def door(access):
    return Door(lambda app: Gate(app, access, Quota()))


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize("trusted", [HERE, "*"])
def test_only_this_machine_without_a_proxy_is_the_local_user(kind, trusted):
    door = Door(lambda app: ProxyHeadersMiddleware(LoopbackOnly(app), trusted))
    assert door.ask(client=HERE, kind=kind, origin="http://localhost:8501").reached
    assert door.ask(client="::1", kind=kind, host="[::1]:8501").reached
    for client in (ELSEWHERE, "2001:db8::1", None):
        assert not door.ask(client=client, kind=kind).reached
    signs = [
        {"x_forwarded_for": HERE}, {"x_forwarded_for": ""}, {"x_forwarded_proto": "https"},
        {"x_forwarded_host": "localhost"}, {"forwarded": f"for={HERE}"}, {"x_real_ip": HERE},
        {"via": "1.1 proxy"}, {"host": "school.example"}, {"host": "["}, {"host": ""},
        {"origin": "https://school.example"}, {"origin": "null"},
    ]  # fmt: skip
    for client in (HERE, ELSEWHERE):
        for headers in signs:
            assert not door.ask(client=client, kind=kind, **headers).reached, headers


def test_any_address_but_loopback_turns_sharing_on():
    assert [shared_quota(host) for host in (None, HERE, "::1", "localhost")] == [None] * 4
    assert {shared_quota(host) for host in ("0.0.0.0", "::", ELSEWHERE, "lab")} == {Quota()}
    assert hosts_for_others("2001:db8::1") == ["[2001:db8::1]"]
    assert not {"0.0.0.0", HERE} & {*hosts_for_others("0.0.0.0")}


@pytest.mark.parametrize("client", [HERE, ELSEWHERE])
def test_without_the_code_there_is_only_the_sign_in_page(door, access, client):
    forged = {"cookie": f"{access.cookie_name}=../..", "x_convscope_visitor": "a" * 32}
    for path in ("/", "/train", "/media/a.png", "/component/netron/a.js", f"/?code={access.code}"):
        answer = door.ask(path, client=client, **forged)
        assert (answer.reached, answer.status) == (None, 401)
        assert "Access code" in answer.text and access.code not in answer.text
    assert not door.ask("/_stcore/stream", client=client, kind="websocket", **forged).reached
    assert not door.ask("/_stcore/upload_file/a/b", client=client, **forged).reached
    assert door.ask("/_stcore/health", client=client, **forged).visitors == [""]
    assert access.visits() == []


def test_the_code_gives_a_cookie_and_leads_back_to_the_link(door, access):
    typed = f"code=+{access.code.lower().replace('-', '+')}"
    first = door.ask("/inspect?network=1.a-b_c", form=typed)
    assert (first.status, first.headers["location"]) == (303, "./inspect?network=1.a-b_c")
    assert re.search(r"=[\w-]{43}; HttpOnly;.*SameSite=lax$", first.headers["set-cookie"])
    second = door.ask("//other.example/", form=typed, x_forwarded_proto="https")
    assert second.headers["location"] == "./" and "Secure" in second.headers["set-cookie"]
    (one,) = door.ask(cookie=first.cookie).visitors
    assert door.ask(cookie=second.cookie, x_convscope_visitor=one).visitors not in ([one], [""])
    assert not door.ask(cookie=f"{access.cookie_name}={one}").reached  # a folder's name is no key
    chosen = f"{access.cookie_name}={'a' * 43}"
    assert door.ask(form=typed, cookie=chosen).cookie != chosen


def test_a_visitor_reaches_neither_the_servers_own_routes_nor_from_another_site(door, access):
    cookie = door.ask(form=f"code={access.code}").cookie
    socket = {"kind": "websocket", "cookie": cookie}
    assert door.ask("/_stcore/stream", origin="https://localhost:8501", **socket).reached
    assert door.ask("/_stcore/stream", client=HERE, **socket).reached["client"] is None
    assert not door.ask("/_stcore/stream", origin="http://localhost:9", **socket).reached
    for path in ("/_stcore/metrics", "/_stcore/agent/interact"):
        assert door.ask(path, cookie=cookie).status == 404


def test_the_gate_works_under_a_base_path(access):
    door = Door(lambda app: Gate(app, access, Quota(), "cnn"))
    cookie = door.ask("/cnn/train", form=f"code={access.code}").cookie
    assert door.ask("/cnn/_stcore/stream", kind="websocket", cookie=cookie).reached
    assert door.ask("/cnn/_stcore/health").reached
    assert door.ask("/cnn", form=f"code={access.code}").headers["location"] == "./cnn"


def test_wrong_codes_never_lock_out_the_right_one(door, access):
    wrong = ["", "code=", "code=%ff%00é", f"code={access.code}&" + "a" * 5000, *["code=NO"] * 30]
    assert {door.ask(form=form).status for form in wrong} == {401}
    assert door.ask(form=f"code={access.code}").status == 303


def test_guesses_are_checked_one_at_a_time_with_a_pause_after_each(access, monkeypatch):
    door, events, sleep = sign_in.SignIn(access), [], asyncio.sleep

    async def pause(seconds):
        events.append(seconds)
        await sleep(0)
        events.append("over")

    async def guess(hangs_up):
        messages = [{"type": "http.request", "body": b"code=NO"}]

        async def receive():
            later = {"type": "http.disconnect" if hangs_up else "http.request"}
            return messages.pop() if messages else later

        await door.attempt(Request({"type": "http"}, receive), None)

    async def crowd():
        await asyncio.gather(*(guess(hangs_up=number >= 3) for number in range(9)))

    monkeypatch.setattr(sign_in.asyncio, "sleep", pause)
    with ThreadPoolExecutor(1) as apart:
        apart.submit(asyncio.run, crowd()).result()
    assert events == [sign_in.PAUSE_SECONDS, "over"] * 3
    codes = len(access_module.ALPHABET) ** access_module.CODE_LENGTH
    assert codes / 2 * sign_in.PAUSE_SECONDS > 90_000 * 365 * 24 * 3600


def test_a_recovery_code_brings_another_browser_to_the_same_work(door, access):
    right = f"code={access.code}"
    first, other = (door.ask(form=right).cookie for _ in range(2))
    (ann,) = door.ask(cookie=first).visitors
    token = first.partition("=")[2]
    recovery = access.recovery_code(token)
    assert re.fullmatch(r"(\w{4}-){3}\w{4}", recovery) and recovery == access.recovery_code(token)
    assert recovery != access.recovery_code(other.partition("=")[2])
    for form in (f"code=NO&recovery={recovery}", f"{right}&recovery=NO", f"{right}&recovery=*"):
        refused = door.ask(form=form)
        assert refused.status == 401 and "<details open>" in refused.text
    assert "<details open>" in door.ask("/?recover", cookie=other).text
    typed = recovery.lower().replace("-", "+")
    answer = door.ask("/train?recover", form=f"{right}&recovery={typed}", cookie=other)
    assert answer.headers["location"] == "./train" and len(access.visits()) == 2
    assert door.ask(cookie=answer.cookie).visitors == door.ask(cookie=first).visitors == [ann]
    forged = f"{access.cookie_name}={ann}.guess"
    assert door.ask(cookie=forged).status == 401
    assert door.ask(cookie=door.ask(form=right, cookie=forged).cookie).visitors != [ann]
    stored = b"".join(bytes(p) + p.read_bytes() for p in access.home.rglob("*") if p.is_file())
    for secret in (token, recovery, recovery.replace("-", ""), answer.cookie.partition(".")[2]):
        assert secret.encode() not in stored

    assert door.ask(form=f"code={access.renew()}", cookie=answer.cookie).cookie == answer.cookie
    assert access.is_admitted(ann) and door.ask(cookie=first).status == 401


def test_the_owner_gives_a_code_to_one_who_has_lost_theirs(access, command):
    ann = access.visitor_id(access.sign_in(access.code))
    issued = command("visitors", "--recover", ann[:8])["recovery_code"]
    assert access.visitor_id(access.sign_in(access.code, None, issued)) == ann


def test_the_owner_prunes_by_age_and_opening_a_tab_counts_as_activity(
    door, access, command, refusal
):
    cookies = [door.ask(form=f"code={access.code}").cookie for _ in range(2)]
    away, back = (door.ask(cookie=cookie).visitors[0] for cookie in cookies)
    for visitor in (away, back):
        Visitor(access.home, visitor, Quota())
    long_ago = time.time() - 40 * 24 * 3600
    for path in access.home.rglob("*"):
        os.utime(path, (long_ago, long_ago))
    door.ask("/_stcore/stream", kind="websocket", cookie=cookies[1])
    assert [visit["id"] for visit in command("visitors", "--inactive", 30)] == [away]
    assert len(command("visitors", "--delete-inactive", 50)) == 2
    for days in ("0", "nan", "1e99"):
        assert "above 0" in refusal("visitors", "--delete-inactive", days)
    assert [visit["id"] for visit in command("visitors", "--delete-inactive", 30)] == [back]


def test_a_restart_keeps_everybody_in_and_a_new_code_keeps_their_work(door, access, capsys):
    old = access.code
    cookie = door.ask(form=f"code={old}").cookie
    known = door.ask(cookie=cookie).visitors
    door = Door(lambda app: Gate(app, Access(access.home), Quota()))
    assert door.ask(cookie=cookie).visitors == known
    assert cli.run(["code", "--new"]) == 0
    new = capsys.readouterr().out.strip()
    assert door.ask(cookie=cookie).status == door.ask(form=f"code={old}").status == 401
    assert door.ask(form=f"code={new}", cookie=cookie).cookie == cookie
    assert door.ask(cookie=cookie).visitors == known


def test_the_owner_lists_and_deletes_visitors(door, access, capsys, monkeypatch):
    monkeypatch.setattr(access_module, "MOST_VISITORS", 2)
    gone, staying, refused = (door.ask(form=f"code={access.code}") for _ in range(3))
    assert refused.status == 503 and "no room" in refused.text
    (unwanted,), kept = (door.ask(cookie=one.cookie).visitors for one in (gone, staying))
    assert cli.run(["visitors", "--delete", ".."]) == 2
    assert cli.run(["visitors", "--delete", unwanted[:8], "--json"]) == 0
    assert [visit["id"] for visit in json.loads(capsys.readouterr().out)] == kept
    assert door.ask(cookie=gone.cookie).status == 401
    assert cli.run(["visitors", "--delete-all"]) == 0 and access.visits() == []


@pytest.mark.parametrize("flags", ["--run-quota 0", "--disk-quota nan", "--time-quota -1"])
def test_a_quota_must_be_positive(flags, capsys):
    assert cli.run(["--shared", *flags.split()]) == 2
    assert "above 0" in capsys.readouterr().err
