"""Opens a site in headless Chromium, and prints the page's console to standard output.

Arguments: PAGE [--self-test SCENARIO] [--headless], or --version.

The site is served under a sub-path, by a server that returns 403 for missing files. A console error, an exception or
a failed request is printed as a "page fault" and exits 1. A self-test exits on its result line. Otherwise, twice a
second, standard error gets a PNG screenshot of the largest canvas, framed as in scripts/display.sh.
"""

import fcntl
import http.server
import json
import os
import queue
import re
import sys
import threading
import time
import urllib.parse

CHROMIUM = "/usr/lib/chromium/chromium-headless-shell"
# The container is the sandbox.
FLAGS = """--no-sandbox --no-zygote --disable-dev-shm-usage --remote-debugging-pipe --user-data-dir=/tmp/chromium
    --enable-unsafe-swiftshader --use-angle=swiftshader --enable-unsafe-webgpu --use-webgpu-adapter=swiftshader
    --autoplay-policy=no-user-gesture-required --mute-audio --window-size=1280,720""".split()
LOG = "/tmp/chromium.log"
SUB_PATH = "/html/1234/"
# The page's own text and images are hidden, so that only the canvas is captured.
FIND_CANVAS = """(() => {
    if (window.shipmatrix?.state !== "running") return null;
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(`* { visibility: hidden !important; background: #000 !important; border: 0 !important;
        border-radius: 0 !important; outline: 0 !important } canvas { visibility: visible !important }`);
    document.adoptedStyleSheets = [sheet];
    const boxes = [...document.querySelectorAll("canvas")].map((canvas) => canvas.getBoundingClientRect());
    const box = boxes.sort((a, b) => b.width * b.height - a.width * a.height)[0];
    // Exclude the edge, which may fall between two pixels.
    const [x, y, width, height] = [box?.x + scrollX + 1, box?.y + scrollY + 1, box?.width - 2, box?.height - 2];
    return width > 0 && height > 0 ? { x, y, width, height, scale: 1 } : null;
})()"""


def exit_with(status, line):
    print(line, flush=True)
    os._exit(status)


def report_failure(message):
    exit_with(1, f"page fault: {message}")


class SiteHandler(http.server.SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return super().translate_path(path[len(SUB_PATH) - 1:]) if path.startswith(SUB_PATH) else ""

    def send_error(self, *_):
        super().send_error(403)

    def log_message(self, *_):
        pass


class Browser:
    """A client of the DevTools protocol, on the pipes that Chromium expects as descriptors 3 and 4."""

    def __init__(self):
        commands, responses = os.pipe(), os.pipe()
        child_descriptors = [fcntl.fcntl(pipe, fcntl.F_DUPFD_CLOEXEC, 10) for pipe in (commands[0], responses[1])]
        actions = [(os.POSIX_SPAWN_OPEN, 2, LOG, os.O_WRONLY | os.O_CREAT, 0o644), (os.POSIX_SPAWN_DUP2, 2, 1)]
        actions += [(os.POSIX_SPAWN_DUP2, pipe, number) for pipe, number in zip(child_descriptors, (3, 4))]
        os.posix_spawn(CHROMIUM, [CHROMIUM, *FLAGS], os.environ, file_actions=actions)
        for descriptor in (*child_descriptors, commands[0], responses[1]):
            os.close(descriptor)
        self.commands, self.responses, self.session = os.fdopen(commands[1], "wb"), queue.Queue(), {}
        self.result_line = queue.Queue()
        threading.Thread(target=self.read_messages, args=[responses[0]], daemon=True).start()

    def call_method(self, method, **params):
        self.commands.write(json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode() + b"\0")
        self.commands.flush()
        return self.responses.get().get("result", {})

    def evaluate_script(self, code):
        return self.call_method("Runtime.evaluate", expression=code, returnByValue=True).get("result", {}).get("value")

    def read_messages(self, pipe):
        remainder = b""
        while chunk := os.read(pipe, 1 << 20):
            *messages, remainder = (remainder + chunk).split(b"\0")
            for message in map(json.loads, messages):
                if "id" in message:
                    self.responses.put(message)
                else:
                    self.handle_event(message["method"], message["params"])
        with open(LOG, errors="replace") as log:
            print(log.read(), file=sys.stderr, flush=True)
        exit_with(125, "the browser exited")

    def handle_event(self, event, params):
        if event == "Runtime.consoleAPICalled":
            text = " ".join(str(part.get("value", part.get("description", ""))) for part in params["args"])
            if params["type"] in ("error", "assert"):
                report_failure(f"console error: {text}")
            print(text, flush=True)
            if re.match(r"\S+-self-test \{", text):
                self.result_line.put(text)
        elif event == "Runtime.exceptionThrown":
            details = params["exceptionDetails"]
            report_failure(f"{details['text']} {details.get('exception', {}).get('description', '')}")
        elif event == "Log.entryAdded" and params["entry"]["level"] == "error":
            report_failure(f"{params['entry']['text']} {params['entry'].get('url', '')}")
        elif event == "Page.javascriptDialogOpening":
            report_failure(f"a dialog said: {params['message']}")
        elif event == "Inspector.targetCrashed":
            report_failure("the page crashed")


def main(page, *arguments):
    browser = Browser()
    product = browser.call_method("Browser.getVersion")["product"]
    if page == "--version":
        exit_with(0, product)
    os.chdir(os.path.dirname(page))
    http.server.ThreadingHTTPServer.request_queue_size = 64
    # The container has a network of its own, and a fixed port keeps a fault's message the same in every run.
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 8080), SiteHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    tab = browser.call_method("Target.createTarget", url="about:blank")
    browser.session = browser.call_method("Target.attachToTarget", **tab, flatten=True)
    for domain in ("Runtime", "Log", "Page", "Inspector"):
        browser.call_method(f"{domain}.enable")
    query = {"self-test": arguments[arguments.index("--self-test") + 1]} if "--self-test" in arguments else {}
    query |= {"headless": ""} if "--headless" in arguments else {}
    if "self-test" not in query:
        print("shipmatrix-display-ready", file=sys.stderr, flush=True)
    browser.call_method("Page.navigate", url=f"http://127.0.0.1:8080{SUB_PATH}?{urllib.parse.urlencode(query)}")

    if "self-test" in query:
        line = browser.result_line.get()
        if report := browser.evaluate_script("shipmatrix.report"):
            with open(os.environ["SHIPMATRIX_SELF_TEST_OUT"], "w", encoding="utf-8") as file:
                file.write(report)
        os._exit(0 if json.loads(line.split(" ", 1)[1]).get("ok") else 1)
    while True:
        time.sleep(0.5)
        clip = browser.evaluate_script(FIND_CANVAS)
        if clip and (screenshot := browser.call_method("Page.captureScreenshot", clip=clip)):
            lines = re.findall(".{1,16384}", screenshot["data"])
            print("shipmatrix-frame-begin", *lines, "shipmatrix-frame-end", sep="\n", file=sys.stderr, flush=True)


main(*sys.argv[1:])
