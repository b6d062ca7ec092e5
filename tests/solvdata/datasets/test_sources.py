import hashlib
import http.server
import os
import stat
import threading
import time

import pytest

import solvdata
from solvdata.datasets.catalog import SourceFile
from solvdata.datasets.sources import fetch_file

CONTENT = b"ssid,dgsolv\n" + b"O.C,2.0\n" * 20_000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.request_count += 1
        behaviour = self.path.split("/")[1]
        if behaviour == "busy" and self.server.request_count < 3:
            self.send_error(503)
            return
        self.send_response(404 if behaviour == "missing" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        bodies = {"truncated": CONTENT[:5000], "changed": CONTENT.replace(b"2.0", b"2.1")}
        self.wfile.write(bodies.get(behaviour, CONTENT))

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("SOLVBENCH_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # between the attempts
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.request_count = 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def create_source_file(server, behaviour):
    return SourceFile("data.csv", f"http://127.0.0.1:{server.server_port}/{behaviour}", SHA256)


def list_files(directory):
    return [path for path in directory.rglob("*") if path.is_file()]


def test_file_is_downloaded_once(server, home):
    paths = [fetch_file(create_source_file(server, "valid")) for _ in range(2)]
    assert list_files(home) == paths[:1] == paths[1:]
    assert paths[0].read_bytes() == CONTENT
    assert server.request_count == 1


def test_download_is_retried_after_status_503(server):
    assert fetch_file(create_source_file(server, "busy")).read_bytes() == CONTENT
    assert server.request_count == 3


@pytest.mark.skipif(os.name == "nt", reason="Windows has no umask")
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_download_permissions_follow_the_umask(server, umask, mode):
    original_umask = os.umask(umask)
    try:
        path = fetch_file(create_source_file(server, "valid"))
    finally:
        os.umask(original_umask)
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_corrupt_copy_is_downloaded_again(server):
    fetch_file(create_source_file(server, "valid")).write_bytes(b"")
    assert fetch_file(create_source_file(server, "valid")).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [("changed", f"expected {SHA256}"), ("truncated", "Connection broken"), ("missing", "404")],
)
def test_failed_download_names_its_cause_and_leaves_no_file(server, home, behaviour, cause):
    with pytest.raises(solvdata.LabelsUnavailableError, match=f"Could not download.*{cause}"):
        fetch_file(create_source_file(server, behaviour))
    assert list_files(home) == []


def test_full_disk_leaves_no_file(server, home):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(CONTENT) // 2, limits[1]))
    try:
        with pytest.raises(solvdata.LabelsUnavailableError, match=r"too large.*free disk space"):
            fetch_file(create_source_file(server, "valid"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list_files(home) == []


def test_mirror_file_is_verified_and_not_copied(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SOLVBENCH_MIRROR", str(tmp_path))
    (tmp_path / "data.csv").write_bytes(CONTENT)
    assert fetch_file(create_source_file(server, "valid")) == tmp_path / "data.csv"
    (tmp_path / "data.csv").write_bytes(CONTENT[:-1])
    with pytest.raises(solvdata.DamagedFileError, match="wrong checksum"):
        fetch_file(create_source_file(server, "valid"))
    assert server.request_count == 0


def test_missing_mirror_directory_is_rejected(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SOLVBENCH_MIRROR", str(tmp_path / "absent"))
    with pytest.raises(solvdata.InvalidInputError, match="SOLVBENCH_MIRROR"):
        fetch_file(create_source_file(server, "valid"))


def test_failed_download_names_the_corrupt_copy(server):
    fetch_file(create_source_file(server, "valid")).write_bytes(CONTENT[:-1])
    with pytest.raises(solvdata.LabelsUnavailableError, match=r"data\.csv is damaged.*404"):
        fetch_file(create_source_file(server, "missing"))
