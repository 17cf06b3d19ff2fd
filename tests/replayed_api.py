"""An API on loopback whose answers come from a function, for cases that a healthy cloud does not give."""

import json
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.api import Api
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.transport import Transport
from keystoneauth1.noauth import NoAuth
from keystoneauth1.session import Session


@contextmanager
def replayed_api(answer, timeout=None):
    """`answer(path, query)` gives a body, or the status of a failure."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            reply = answer(url.path, parse_qs(url.query))
            with suppress(ConnectionError):  # the client may have stopped waiting
                self.send_response_only(reply if isinstance(reply, int) else 200)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        session = Session(NoAuth(), timeout=timeout)
        session.session.trust_env = False  # no proxy
        transport = Transport(session, frozenset(), sleep=lambda seconds: None)
        try:
            yield Api(transport, "compute", f"http://127.0.0.1:{server.server_port}", "2.68", "2.100")
        finally:
            server.shutdown()


def page(key, items, query, most=1000):
    """As Nova, Neutron and Cinder give it: a full page links to the next."""
    limit, ids = min(int(query.get("limit", [most])[0]), most), [each["id"] for each in items]
    start = ids.index(query["marker"][0]) + 1 if "marker" in query else int(query.get("offset", [0])[0])
    shown = items[start : start + limit]
    links = [{"rel": "next", "href": f"http://unreachable.test/?marker={shown[-1]['id']}"}] if shown else []
    return {key: shown, f"{key}_links": links if len(shown) == limit else []}
