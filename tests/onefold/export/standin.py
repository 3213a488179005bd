"""The few calls of OpenSearch that publishing makes, with the faults that a real one has only under load."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BUSY = {"type": "rejected_execution_exception", "reason": "the queue is full"}


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/pages"
        self.mappings, self.documents, self.sent, self.authorization = None, {}, [], None
        self.request_fault = lambda path, body: None  # a status for the whole request
        self.item_fault = lambda document: None  # a status for one item
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, method, path, body):
        if status := self.request_fault(path, body):
            return status, {"error": BUSY}
        if (method, path) == ("PUT", ""):
            self.mappings = json.loads(body)["mappings"]
        elif self.mappings is None:
            return 404, {"error": {"type": "index_not_found_exception"}}
        elif (method, path) == ("PUT", "/_mapping"):
            self.mappings |= json.loads(body)
        elif path == "/_search":
            query = json.loads(body)
            urls = sorted(document["url"] for document in self.documents.values())
            later = [url for url in urls if [url] > query.get("search_after", [])][: query["size"]]
            return 200, {"hits": {"hits": [{"_source": {"url": url}, "sort": [url]} for url in later]}}
        elif path == "/_bulk":
            return 200, {"items": list(self._items(map(json.loads, body.splitlines())))}
        return 200, {"pages": {"mappings": self.mappings}} if path == "/_mapping" else {
            "count": len(self.documents)
        }

    def _items(self, lines):
        for action in lines:
            if "delete" in action:
                yield {
                    "delete": {"status": 200 if self.documents.pop(action["delete"]["_id"], None) else 404}
                }
                continue
            document = next(lines)
            self.sent.append(document["url"])
            if status := self.item_fault(document):
                error = BUSY if status == 429 else {"type": "mapper_parsing_exception", "reason": "no"}
                yield {"index": {"status": status, "error": error}}
            else:
                self.documents[action["index"]["_id"]] = document
                yield {"index": {"status": 201}}

    def handle_error(self, request, client_address):
        pass  # a client that was killed


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.authorization = self.headers["Authorization"]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.server.answer(self.command, self.path.removeprefix("/pages"), body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_PUT = do_POST = do_GET

    def log_message(self, *_):
        pass
