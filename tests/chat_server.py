"""A scripted chat server on this machine, for the tests and the benchmark of language models."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Raw(NamedTuple):
    """A response as it is sent. `missing` bytes are promised, but never come."""

    status: int
    body: str = '{"error": {"message": "no"}}'
    headers: tuple = ()
    missing: int = 0


def completion(content, finish_reason="stop", usage=True, **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    tokens = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107} if usage else None
    return Raw(200, json.dumps({"object": "chat.completion", "choices": [choice], "usage": tokens}))


def legal_in(request):
    return request["messages"][0]["content"].split("Legal plays:\n")[1].split("\n\n")[0].splitlines()


def highest(request):
    return f"I had a think.\nPlay: {legal_in(request)[-1]}"


class ChatServer(ThreadingHTTPServer):
    """`script` gives the text, or a `Raw`, for a request. The request also has its `number`, `headers` and `time`."""

    request_queue_size = 256

    def __init__(self, script=highest):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests, self.lock = script, [], threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def handle(self):
        with suppress(ConnectionError, json.JSONDecodeError):  # The client may have given up.
            super().handle()

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            request |= {"number": len(self.server.requests), "headers": self.headers, "time": time.monotonic()}
            self.server.requests.append(request)
        answer = self.server.script(request)
        status, body, headers, missing = answer if isinstance(answer, Raw) else completion(answer)
        self.send_response(status)
        for header in (("Content-Type", "application/json"), ("Content-Length", len(body) + missing), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())
        self.close_connection = bool(missing)

    def log_message(self, *words):
        pass
