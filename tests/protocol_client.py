"""A visitor without a browser: it speaks Streamlit's protocol, for a fraction of the CPU."""

import json
from contextlib import closing
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from urllib.parse import urlencode, urlsplit

from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

PATIENCE_SECONDS = 180


class Client:
    """One browser's cookies."""

    def __init__(self, url):
        self.host = urlsplit(url).netloc
        self.cookies = SimpleCookie()

    @property
    def headers(self):
        return {"Cookie": "; ".join(f"{name}={one.value}" for name, one in self.cookies.items())}

    def ask(self, method, path, body=None, **headers):
        with closing(HTTPConnection(self.host, timeout=PATIENCE_SECONDS)) as connection:
            connection.request(method, path, body, self.headers | headers)
            response = connection.getresponse()
            response.body = response.read()
        for line in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(line)
        return response

    def sign_in(self, code):
        assert self.ask("POST", "/", urlencode({"code": code})).status == 303
        self.ask("GET", "/_stcore/health")  # gives the token that uploads need
        return self


class Tab:
    """`elements` are what the last run of the page drew, and `heard` is every byte of it."""

    def __init__(self, client, resuming="", **headers):
        self.client, self.page, self.session = client, "", ""
        self.elements, self.heard, self.redrawn = [], b"", None
        self._socket = connect(
            f"ws://{client.host}/_stcore/stream", proxy=None, max_size=None, ping_interval=None,
            subprotocols=["streamlit", "none", resuming] if resuming else ["streamlit"],
            additional_headers=client.headers | headers, open_timeout=PATIENCE_SECONDS,
        ).__enter__()  # fmt: skip

    def close(self):
        self._socket.close()

    def open(self, address):
        parts = urlsplit(address)
        self.page = parts.path.strip("/") or ("build" if parts.query else "")  # as it is redirected
        return self._run(query_string=parts.query)

    def set(self, kind, label, **value):
        return self._run(WidgetState(id=self.find(kind, label).id, **value))

    def gesture(self, *gesture):
        canvas = WidgetState(id=self._component("canvas").id, json_value="{}")
        trigger = _make_trigger_id(canvas.id, "events")
        events = json.dumps([{"event": "gesture", "value": gesture}])
        return self._run(canvas, WidgetState(id=trigger, json_trigger_value=events))

    def redraw(self):
        """What a browser does by itself for a part that follows a run."""
        return self._run(fragment_id=self.redrawn, is_auto_rerun=True)

    def put(self, name, content):
        """Sends a file, and returns the server's answer with the file's addresses."""
        asking = {"request_id": name, "file_names": [name], "session_id": self.session}
        self._socket.send(BackMsg(file_urls_request=asking).SerializeToString())
        (urls,) = self._until("file_urls_response").file_urls_response.file_urls
        head = f'--cut\r\nContent-Disposition: form-data; name="f"; filename="{name}"\r\n\r\n'
        headers = {
            "Content-Type": "multipart/form-data; boundary=cut",
            "X-Xsrftoken": self.client.cookies["_streamlit_xsrf"].value,
        }
        body = head.encode() + content + b"\r\n--cut--\r\n"
        return self.client.ask("PUT", urls.upload_url, body, **headers), urls

    def upload(self, label, name, content):
        response, urls = self.put(name, content)
        assert response.status == 204, response.body
        file = {"name": name, "size": len(content), "file_id": urls.file_id, "file_urls": urls}
        state = {"uploaded_file_info": [file]}
        return self.set("file_uploader", label, file_uploader_state_value=state)

    def all(self, kind):
        return [getattr(element, kind) for element in self.elements if element.HasField(kind)]

    def find(self, kind, label):
        return next(widget for widget in self.all(kind) if widget.label == label)

    def data(self, component):
        return json.loads(self._component(component).json)

    @property
    def errors(self):
        alerts = [alert.body for alert in self.all("alert") if alert.format == Alert.ERROR]
        return alerts + [f"{e.type}: {e.message}" for e in self.all("exception")]

    def _component(self, name):
        return next(one for one in self.all("bidi_component") if one.component_name == name)

    def _run(self, *widgets, **state):
        state |= {"page_name": self.page, "widget_states": {"widgets": widgets}}
        self.heard = b""
        self._socket.send(BackMsg(rerun_script=state).SerializeToString())
        while self._until("script_finished").script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            pass
        return self

    def _until(self, wanted):
        while True:
            self.heard += (raw := self._socket.recv(PATIENCE_SECONDS))
            message = ForwardMsg.FromString(raw)
            match message.WhichOneof("type"):
                case "new_session":
                    self.session, self.elements = message.new_session.initialize.session_id, []
                case "delta" if message.delta.HasField("new_element"):
                    self.elements.append(message.delta.new_element)
                case "auto_rerun":
                    self.redrawn = message.auto_rerun.fragment_id
                case kind if kind == wanted:
                    return message
