"""Headless Chromium, driven through the DevTools protocol over a pipe, so that no port opens."""

import itertools
import json
import os
import select
import signal
import subprocess

PATIENCE = 120  # seconds; only a hang takes this long
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--remote-debugging-pipe"]


class Browser:
    def __init__(self, program, profile):
        flags = [*FLAGS, f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # it does not start as root otherwise
        # Chromium reads commands on descriptor 3 and answers on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True)
        self._numbers = itertools.count(1)
        self._unread = b""
        self._events = []
        self._session = {}
        tab = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **tab)
        self._call("Page.enable")
        self._call("Network.enable")
        # A page must be harmless by what it holds, not only because its policy forbids harm.
        self._call("Page.setBypassCSP", enabled=True)
        self._call("Network.setBlockedURLs", urls=["http://*", "https://*"])

    def open(self, file, width):
        """Loads the file, and returns every other address that it asked for."""
        self._call("Emulation.setDeviceMetricsOverride", width=width, height=800,
                   deviceScaleFactor=1, mobile=False)
        self._events.clear()
        self._call("Page.navigate", url=file.as_uri())
        while not (self._seen("Page.loadEventFired") and self.evaluate(
                "document.readyState == 'complete' && location.href") == file.as_uri()):
            self._events.append(self._receive())
        asked = {event["request"]["url"] for event in self._seen("Network.requestWillBeSent")}
        return {url for url in asked if url != file.as_uri() and not url.startswith("data:")}

    def prefer(self, scheme):
        self._call("Emulation.setEmulatedMedia",
                   features=[{"name": "prefers-color-scheme", "value": scheme}])

    def evaluate(self, expression):
        answer = self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def close(self):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()

    def _seen(self, method):
        return [event["params"] for event in self._events if event.get("method") == method]

    def _call(self, method, **parameters):
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != number:
            self._events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium hangs"
            more = self._process.stdout.read(1 << 16)
            assert more, "Chromium has ended"
            self._unread += more
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)
