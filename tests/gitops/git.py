"""A Git checkout, and a server for it."""

import os
import subprocess

from tests import bed
from tests.publish.registries import QuietHandler, serving


def new_checkout(folder):
    bed.run(bed.tool("git"), "init", "--initial-branch=main", folder)
    return folder


def commit(checkout):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    bed.run(bed.tool("git"), "add", "--all", cwd=checkout)
    bed.run(bed.tool("git"), *identity, "commit", "--message=Update", cwd=checkout)
    return bed.run(bed.tool("git"), "rev-parse", "HEAD", cwd=checkout).out.strip()


def git_server(root):
    """Serves the repositories in `root` for reading, through Git's own HTTP backend."""

    class Handler(QuietHandler):
        def run_backend(self):
            path, _, query = self.path.partition("?")
            request = {"REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query}
            request["CONTENT_TYPE"] = self.headers.get("Content-Type", "")
            request["HTTP_CONTENT_ENCODING"] = self.headers.get("Content-Encoding", "")
            env = os.environ | request | {"GIT_PROJECT_ROOT": str(root), "GIT_HTTP_EXPORT_ALL": "1"}
            done = subprocess.run([bed.tool("git"), "http-backend"], input=self.body(), env=env, capture_output=True)
            head, _, content = done.stdout.partition(b"\r\n\r\n")
            self.answer(200, [line.split(": ", 1) for line in head.decode().split("\r\n")], content)

        do_GET = do_POST = run_backend

    return serving(Handler)
