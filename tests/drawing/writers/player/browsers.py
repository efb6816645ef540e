"""Runs a page in Chromium, Firefox or WebKit with no driver: the page posts its result back."""

import os
import queue
import signal
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TIMEOUT_SECONDS = 300
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
EXECUTABLES = {
    "chromium": ["chromium", "chromium-browser"],
    "firefox": ["firefox-esr", "firefox"],
    "webkit": [*map(str, Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")), "MiniBrowser"],
}
# The test's server is the proxy, so a browser's own background requests end there.
FIREFOX_PREFERENCES = """
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", {port});
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", {port});
user_pref("network.proxy.allow_bypass", false);
user_pref("network.proxy.failover_direct", false);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("dom.max_script_run_time", 0);
user_pref("ui.prefersReducedMotion", 1);
"""


class Handler(SimpleHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(204)
        self.end_headers()
        if self.path == "/result":
            self.server.results.put(body.decode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serve_directory(directory):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=directory)) as server:
        server.results = queue.Queue()
        server.handle_error = lambda *arguments: None  # a browser that exits resets its connections
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def build_command(browser, find_executable, profile, port):
    executable = find_executable(*EXECUTABLES[browser])
    if browser == "chromium":
        flags = ["--headless", "--no-sandbox", "--force-prefers-reduced-motion", *OFFLINE_FLAGS]
        flags += [f"--user-data-dir={profile}", f"--proxy-server=127.0.0.1:{port}"]
        return [executable, *flags]
    if browser == "firefox":
        (profile / "user.js").write_text(FIREFOX_PREFERENCES.format(port=port))
        return [executable, "--headless", "--no-remote", "--profile", profile]
    (profile / "gtk-3.0").mkdir()
    (profile / "gtk-3.0/settings.ini").write_text("[Settings]\ngtk-enable-animations=0\n")
    return [find_executable("xvfb-run"), "--auto-servernum", executable]


def run_page(browser, path, find_executable):
    """Open the file `path` from localhost, and return the text that it posts to /result."""
    with (
        serve_directory(path.parent) as server,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        command = build_command(browser, find_executable, Path(profile), server.server_port)
        with subprocess.Popen(
            [*command, f"http://127.0.0.1:{server.server_port}/{path.name}"],
            env=os.environ | {"HOME": profile, "XDG_CONFIG_HOME": profile, "TMPDIR": profile},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        ) as process:
            try:
                return server.results.get(timeout=TIMEOUT_SECONDS)
            finally:
                os.killpg(process.pid, signal.SIGTERM)
