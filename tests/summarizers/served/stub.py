"""A small chat server on loopback, whose replies the test chooses."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def completion(content, finish="stop", usage=None, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": usage}, {}


def failure(status, message="", headers=None, **error):
    return status, {"error": {"message": message, **error}}, headers or {}


def echo(request):
    return completion(f"On {request.prompt}")


class Stub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.respond = echo
        self.models = None  # those that it lists, if it has a list
        self.released = threading.Event()  # for replies that are held back

    @property
    def prompts(self):
        return [request.prompt for request in self.requests]

    def play(self, *responses):
        """Give these in turn, and the last from then on."""
        waiting = list(responses)
        self.respond = lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        listed = {"data": [{"id": each} for each in self.server.models or ()]}
        self.answer((200, listed, {}) if self.server.models else failure(404))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = body["messages"][-1]["content"]
        request = SimpleNamespace(path=self.path, headers=self.headers, body=body, prompt=prompt)
        self.server.requests.append(request)
        if response := self.server.respond(request):  # Otherwise the connection is dropped.
            self.answer(response)

    def answer(self, response):
        status, reply, headers = response
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        with suppress(ConnectionError):
            self.send_response_only(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)
