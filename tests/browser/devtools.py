"""Drives Chromium through its DevTools pipe, which needs no library and opens no port."""

import base64
import json
import os
import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .install import chromium

_PATIENCE_SECONDS = 60
_FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
)
_KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "/": 191}


class BrowserError(Exception):
    pass


class Browser:
    def __init__(self, process: "subprocess.Popen[bytes]", log: Path) -> None:
        assert process.stdin and process.stdout
        self._commands, self._replies, self._log = process.stdin, process.stdout, log
        self._unread, self._calls = b"", 0
        self.events: list[dict[str, Any]] = []

    def call(self, method: str, session: str | None = None, **params: object) -> Any:
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params} | ({"sessionId": session} if session else {})
        self._commands.write(json.dumps(message).encode() + b"\0")
        self._commands.flush()
        while (reply := self.receive()).get("id") != self._calls:
            pass
        if "error" in reply:
            raise BrowserError(f"{method}: {reply['error']}")
        return reply["result"]

    def receive(self) -> Any:
        while b"\0" not in self._unread:
            ready, _, _ = select.select([self._replies], [], [], _PATIENCE_SECONDS)
            if not (chunk := os.read(self._replies.fileno(), 1 << 20) if ready else b""):
                raise BrowserError(f"Chromium does not answer:\n{self._log.read_text()}")
            self._unread += chunk
        text, self._unread = self._unread.split(b"\0", 1)
        if "method" in (message := json.loads(text)):
            self.events.append(message)
        return message


@contextmanager
def started(folder: Path) -> Iterator[Browser]:
    program, env = chromium()
    flags = [*_FLAGS, f"--user-data-dir={folder / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    # Chromium reads commands from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, *flags]
    with (
        (folder / "chromium.log").open("w") as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=env) as process,
    ):
        try:
            yield Browser(process, Path(log.name))
        finally:
            process.terminate()


class Tab:
    def __init__(self, browser: Browser, page: Path, *, dark: bool = False, scripts: bool = True, width: int = 1280):
        self._browser, self._width = browser, width
        self._target = browser.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = browser.call("Target.attachToTarget", targetId=self._target, flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self._call(f"{domain}.enable")
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self._call("Emulation.setEmulatedMedia", features=[scheme])
        self._call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self._call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self._load("Page.navigate", url=page.resolve().as_uri())

    def _load(self, method: str, **params: object) -> None:
        events = self._browser.events
        events[:] = [each for each in events if each.get("sessionId") != self._session]
        self._call(method, **params)
        while not self._events("Page.frameStoppedLoading"):
            self._browser.receive()

    def leave_and_come_back(self) -> None:
        history = self._call("Page.getNavigationHistory")
        self._load("Page.navigate", url="about:blank")
        self._load("Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"]]["id"])

    def print(self) -> None:
        self._call("Page.printToPDF")

    def _call(self, method: str, **params: object) -> Any:
        return self._browser.call(method, self._session, **params)

    def _events(self, *methods: str) -> list[Any]:
        mine = (each for each in self._browser.events if each.get("sessionId") == self._session)
        return [each["params"] for each in mine if each["method"] in methods]

    def errors(self) -> list[Any]:
        """Exceptions, dialogs, and all that reached the console, such as a refusal by the security policy."""
        self.evaluate("0")
        return self._events(
            "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening"
        )

    def requests(self) -> list[str]:
        return [each["request"]["url"] for each in self._events("Network.requestWillBeSent")]

    def evaluate(self, expression: str) -> Any:
        reply = self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in reply:
            raise BrowserError(f"{expression}: {reply['exceptionDetails']}")
        return reply["result"].get("value")

    def texts(self, selector: str) -> Any:
        """Of the matching elements that are displayed."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.filter(each => each.checkVisibility()).map(each => each.textContent.trim())")

    def off_screen(self, selector: str) -> Any:
        """The texts of the matching elements that reach past the right edge of the window."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        beyond = "each => each.getBoundingClientRect().right > innerWidth"
        return self.evaluate(f"{found}.filter({beyond}).map(each => each.textContent)")

    def focus(self, selector: str) -> None:
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")

    def press(self, key: str) -> None:
        text = {"Enter": "\r", "/": "/"}.get(key, "")
        self._call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, windowsVirtualKeyCode=_KEY_CODES[key])
        self._call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=_KEY_CODES[key])

    def type(self, text: str) -> None:
        self._call("Input.insertText", text=text)

    def screenshot(self, height: int | None = None) -> bytes:
        height = height or self.evaluate("document.documentElement.scrollHeight")
        clip = {"x": 0, "y": 0, "width": self._width, "height": height, "scale": 1}
        return base64.b64decode(self._call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])

    def close(self) -> None:
        self._browser.call("Target.closeTarget", targetId=self._target)
