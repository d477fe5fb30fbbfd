"""Every route of a server, for the tests that try them all."""

import re

OUTSIDE_THE_DOCUMENTS = [
    "GET /",
    "GET /ui",
    "GET /ui/",
    "GET /_minilake/openapi.json",
    "GET /_minilake/reset",
    "POST /mcp",
    "GET /jupyter",
    "GET /jupyter/minilake-readiness",
    "GET /jupyter/api/kernels/1/channels",
    "POST /spark.connect.SparkConnectService/Config",
    "OPTIONS /api/2.0/sql/statements",
    "POST /api/unknown",
    "GET /unknown",
]


def every_route(server, headers=None):
    """Methods and paths, with 1 for each parameter."""
    rows = server.request("GET", "/_minilake/coverage", headers=headers).json()["operations"]
    document = server.request("GET", "/_minilake/openapi.json", headers=headers).json()
    routes = {(row["method"], row["path"]) for row in rows}
    routes |= {(verb.upper(), path) for path, item in document["paths"].items() for verb in item}
    routes |= {tuple(route.split()) for route in OUTSIDE_THE_DOCUMENTS}
    return sorted({(verb, re.sub(r"\{\w+\}", "1", path)) for verb, path in routes})
