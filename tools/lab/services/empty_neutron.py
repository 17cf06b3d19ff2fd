"""A stand-in for Neutron in which every list is empty. That suffices for servers without a network."""

import json
from typing import Any

from werkzeug.exceptions import MethodNotAllowed
from werkzeug.wrappers import Request, Response

from ..settings import State


def build(state: State) -> Any:
    version = {"id": "v2.0", "status": "CURRENT", "links": [{"rel": "self", "href": f"{state.url('neutron')}/v2.0/"}]}

    def answer(request: Request) -> Response:
        if request.method != "GET":
            raise MethodNotAllowed(["GET"])
        collection = request.path.strip("/").split("/")[-1].replace("-", "_")
        body = {collection: []} if collection else {"versions": [version]}
        return Response(json.dumps(body), mimetype="application/json")

    return Request.application(answer)
