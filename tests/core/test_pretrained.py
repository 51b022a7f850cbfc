"""Missing and damaged models, with the real hub client and a small hub of our own on loopback."""

import hashlib
import json
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import save

from perducer_core.core.errors import PerDucerError
from perducer_core.core.pretrained import locate
from tests.processes import contents, finish, start

pytestmark = pytest.mark.slow

COMMIT = "c0ffee00" * 5
SNAPSHOT = f"hub/models--our--model/snapshots/{COMMIT}"
FILES = {
    "config.json": b'{"model_type": "t5"}\n',
    "modules.json": b"[]",
    "tokenizer_config.json": b"{}",
    "tokenizer.json": b'{"version": "1.0"}',
    "model.safetensors": save({"weights": np.arange(20_000.0)}),
}
USER = """
import resource, sys
from perducer_core.core.errors import plain_errors
from perducer_core.core.pretrained import revision

if sys.argv[2:]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
with plain_errors():
    print(revision(sys.argv[1]))
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(path := self.path.partition("?")[0])
        if "/tree/" in path:
            tree = [
                {"type": "file", "path": name, "size": len(body), "oid": tag(body)}
                for name, body in FILES.items()
            ]
            body = json.dumps(tree).encode()
        elif path.startswith("/api/"):
            body = json.dumps({"id": "our/model", "sha": COMMIT}).encode()
        else:
            body = FILES[path.rpartition("/")[2]]
        self.send_response(200 if "/our/model" in path else 401 if "/gated/" in path else 404)
        if "/gated/" in path:
            self.send_header("X-Error-Code", "GatedRepo")
            self.send_header("X-Error-Message", "Access is restricted. Please log in.")
        for name, value in {"Content-Length": len(body), "ETag": tag(body), "X-Repo-Commit": COMMIT}.items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


def tag(body):
    return hashlib.sha1(body).hexdigest()


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(tmp_path):
    """What a user sees on asking for a model with the hub at this socket."""
    (tmp_path / "user.py").write_text(USER)

    def run(listener, arguments="our/model", status=0, timeout="60", offline="0"):
        variables = {
            "HF_ENDPOINT": f"http://127.0.0.1:{listener.getsockname()[1]}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": offline,
            "HF_HUB_ETAG_TIMEOUT": timeout,
            "no_proxy": "127.0.0.1",
        }
        output = finish(start(f"python user.py {arguments}", tmp_path, **variables), status)
        assert "Traceback" not in output
        return output

    return run


@pytest.fixture
def unheard():
    """A port of ours that refuses connections."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield port


def test_a_model_is_downloaded_once_and_a_part_of_it_is_never_used(tmp_path, hub, unheard, fetch):
    assert "could not be downloaded" in fetch(hub.socket, "our/model 50000", status=1)  # A full disk.
    assert "could not be downloaded" in fetch(unheard, status=1)  # The half that arrived is not trusted.
    assert COMMIT in fetch(hub.socket)
    hub.asked.clear()
    assert fetch(hub.socket) == fetch(hub.socket, f"our/model@{COMMIT}") == f"{COMMIT}\n"
    assert hub.asked == []

    (tmp_path / SNAPSHOT / "model.safetensors").write_bytes(FILES["model.safetensors"][:-1])
    damaged = (tmp_path / SNAPSHOT / "model.safetensors").resolve()
    assert f"is cut short or damaged. Delete {damaged}" in fetch(unheard, status=1)
    damaged.unlink()
    assert COMMIT in fetch(hub.socket)
    assert contents(tmp_path / SNAPSHOT) == FILES

    # AutoModel fetches only the files that it needs, and not the hub's list of them.
    (tmp_path / SNAPSHOT / "modules.json").unlink()
    shutil.rmtree((tmp_path / SNAPSHOT).parent.with_name("trees"))
    assert "could not be downloaded" in fetch(unheard, status=1, offline="1")
    assert COMMIT in fetch(hub.socket) and contents(tmp_path / SNAPSHOT) == FILES


def test_a_wrong_name_gets_a_message(hub, fetch):
    assert "error: no/such: not a folder, and it could not be downloaded" in fetch(hub.socket, "no/such", 1)
    assert "Please log in" in fetch(hub.socket, "gated/model", 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model.safetensors": FILES["model.safetensors"][:5000]}, "model.safetensors is cut short"),
        ({"model.safetensors": b"version https://git-lfs"}, "model.safetensors is cut short"),
        ({"model.safetensors": None}, "no safetensors weights"),
        ({"tokenizer.json": None}, "has no tokenizer"),
        ({"config.json": None}, "has no config.json"),
    ],
)
def test_a_half_copied_folder_is_refused(tmp_path, changes, message):
    for name, body in (FILES | changes).items():
        if body is not None:
            (tmp_path / name).write_bytes(body)
    with pytest.raises(PerDucerError, match=message):
        locate(str(tmp_path))
