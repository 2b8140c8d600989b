"""A server on the loopback interface that answers like Hugging Face for the OCR model."""

import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub.constants
import pytest

from tmviewer.decomposition.ocr.model_files import PP_OCR


class HubRequestHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        if (data := self.server.files.get(self.path)) is None:
            return self.send_error(403)
        self.send_response(200)
        self.send_header("X-Repo-Commit", self.path.split("/")[-2])
        self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
        self.send_header("Content-Length", str(len(data)))
        return self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.server.downloaded_paths.append(self.path)
        self.wfile.write(self.server.files.get(self.path, b""))

    def log_message(self, *_):
        pass


@pytest.fixture
def model_hub(ocr_model_directory, empty_model_cache, monkeypatch):
    """Serve the test copy of the model, whose hashes replace those of the publisher's files."""
    with ThreadingHTTPServer(("127.0.0.1", 0), HubRequestHandler) as server:
        server.files, server.downloaded_paths, files = {}, [], []
        for file in PP_OCR.files:
            data = (ocr_model_directory / file.relative_path).read_bytes()
            server.files[f"/{file.repository}/resolve/{file.revision}/{file.name}"] = data
            files.append(replace(file, sha256=hashlib.sha256(data).hexdigest()))
        endpoint = f"http://127.0.0.1:{server.server_port}"
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setitem(vars(PP_OCR), "files", tuple(files))
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()
