"""Random settings, and a visitor who talks to the app as a browser does but draws nothing."""

import json
import urllib.request
from contextlib import contextmanager

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from cmdp_core.viz.settings import Choice, Integer, Moves, Several, Steps, Switch

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def random_value(setting, rng):
    if rng.random() < 0.2:
        return setting.extremes()[rng.choice([0, -1])]
    if isinstance(setting, Moves):
        return "".join(rng.choice(list(setting.letters), rng.integers(60)))
    if isinstance(setting, Several):
        options = list(setting.options)
        return rng.choice(options, rng.integers(len(options)) + 1, replace=False).tolist()
    if isinstance(setting, Choice | Steps):
        return list(setting.options)[rng.integers(len(setting.options))]
    if isinstance(setting, Integer):
        return int(rng.integers(setting.low, setting.high + 1))
    return (
        rng.random() < 0.5
        if isinstance(setting, Switch)
        else rng.uniform(setting.low, setting.high)
    )


class Visitor:
    def __init__(self, url, socket):
        self.url, self.socket, self.page, self.controls = url, socket, "", {}

    def open(self, key, query):
        self.page, self.controls = "" if key == "start" else key, {}
        return self._run(BackMsg(rerun_script={"query_string": query}))

    def move(self, control, **value):
        """Set a control, named as in ``controls``, such as ``double_array_value={"data": [3]}``."""
        widgets = {"widgets": [{"id": self.controls[control].id, **value}]}
        return self._run(BackMsg(rerun_script={"widget_states": widgets}))

    def _run(self, request):
        """The message that the player gets, or the words of a refusal."""
        request.rerun_script.page_name, controls, shown = self.page, {}, None
        self.socket.send(request.SerializeToString())
        while True:
            reply = ForwardMsg.FromString(self.socket.recv(300))
            if reply.HasField("script_finished") and shown is not None:
                break
            element = reply.delta.new_element
            kind = element.WhichOneof("type")
            assert kind not in ("exception", "alert"), element
            if kind in ("slider", "button_group", "button", "selectbox", "checkbox"):
                controls[getattr(element, kind).label] = getattr(element, kind)
            elif kind == "text":
                shown = element.text.body
            elif kind == "bidi_component":
                shown = json.loads(element.bidi_component.bytes).get("picture") or shown
        if reply.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:  # and not only a fragment
            self.controls = controls
        while isinstance(shown, dict) and shown["draft"]:
            with DIRECT.open(f"{self.url}/{shown['draft']['next']}", timeout=60) as answer:
                shown |= json.load(answer)
        return shown


@contextmanager
def visitor(url):
    address = url.replace("http", "ws") + "/_stcore/stream"
    with connect(address, max_size=None, proxy=None, ping_interval=None, open_timeout=60) as socket:
        yield Visitor(url, socket)
