"""A stand-in for the Hugging Face Hub on loopback, which serves folders and notes what is asked of it."""

import shutil
import time
from contextlib import contextmanager
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, (name, _, rest) = self.server, self.path[1:].partition("/resolve/")
        revision, _, file = rest.partition("/")
        if not name.startswith("api/agent"):  # The client's own affair
            hub.asked.append((name, revision, file))
        commit = hub.latest.get(name, "") if revision == "main" else revision
        path = hub.folder / name / commit / file
        status = 503 if file in hub.failing else 200 if path.is_file() else 404
        content = path.read_bytes() if status == 200 else b""
        self.send_response(status)
        if status == 404 and not hub.is_mirror:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", sha1(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    is_mirror = False  # Which gives no reason with a 404

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.latest, self.asked, self.failing = folder, {}, [], set()

    def commit(self, name, commit):
        "The folder for the files of a repository's new commit."
        self.latest[name] = commit
        return self.folder / name / commit

    def forget(self):
        "As on another machine: nothing is cached, and nothing has been asked."
        shutil.rmtree(self.folder / "cache", ignore_errors=True)
        self.asked.clear()


@contextmanager
def serving_hub(folder, monkeypatch):
    from huggingface_hub import constants

    with Hub(folder) as hub:
        address = f"http://127.0.0.1:{hub.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_OFFLINE": False}
        for name, value in (settings | {"HF_HUB_CACHE": str(folder / "cache")}).items():
            monkeypatch.setattr(constants, name, value)
        # The client waits between its tries.
        hurried = SimpleNamespace(**vars(time) | {"sleep": lambda _: None})
        monkeypatch.setattr("huggingface_hub.utils._http.time", hurried)
        Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()
