"""Sends generated requests to every implemented operation. `tests/fuzz/test_api.py` runs it.

Random names would meet nothing but 404. So most names in a request are swapped for ones from
earlier answers. Operations that create come first, and those that delete last.
"""

import json
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

import hypothesis
import requests
import schemathesis
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi.checks import response_schema_conformance

URL, SPECS, EXAMPLES, SEED = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])
# Only there to end a request that hangs.
TIMEOUT = 120
chance = random.Random(SEED)
http = requests.Session()
known = defaultdict(list)


def implemented():
    rows = http.get(f"{URL}/_minilake/coverage").json()["operations"]
    served = [row for row in rows if row["status"] != "not_implemented"]
    return {f"{row['service']}.{row['operation']}" for row in served}


def operations(names):
    documents = {file: json.loads(file.read_text()) for file in sorted(SPECS.glob("*.json"))}
    documents[SPECS / "overlay/routes.json"] = json.loads(
        (SPECS / "overlay/routes.json").read_text()
    )
    for correction in json.loads((SPECS / "overlay/corrections.json").read_text())["enums"]:
        package, name = correction["target"].split(".")
        schemas = documents[SPECS / f"{package}.json"]["components"]["schemas"]
        schemas[name]["enum"] += correction["add"]
    for file, document in documents.items():
        for path, item in document["paths"].items():
            for verb, operation in item.items():
                if operation["operationId"] in names:
                    path = path.split("#")[0]
                    schema = schemathesis.openapi.from_dict(
                        document | {"paths": {path: {verb: operation}}}
                    )
                    schema.location = file.resolve().as_uri()
                    yield operation["operationId"], schema[path][verb]


def remember(service, value, key=""):
    if isinstance(value, dict):
        for key, item in value.items():
            remember(service, item, key)
    elif isinstance(value, list):
        for item in value:
            remember(service, item, key)
    elif isinstance(value, str | int) and value != "":
        for pool in (known[service, key], known[None, key]):
            if value not in pool[-20:]:
                pool.append(value)


def with_known(service, value, key=""):
    """A service's own names and ids come first: `name` means something else in each."""
    if isinstance(value, dict):
        return {key: with_known(service, item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [with_known(service, item, key) for item in value]
    keys = (key, key.rpartition("_")[2])
    for pool in (known[owner, key] for key in keys for owner in (service, None)):
        others = [other for other in pool[-20:] if type(other) is type(value)]
        if others and chance.random() < 0.7:
            return chance.choice(others)
    return (
        f"n{chance.getrandbits(24)}" if isinstance(value, str) and chance.random() < 0.3 else value
    )


def requests_for(operation):
    """Requests that fit the schema, and requests that break it."""
    return hypothesis.strategies.one_of(
        operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
    )


def is_databricks_error(answer):
    """SCIM, OAuth and Delta have errors of their own, and the answer to HEAD has no body."""
    if answer.request.method == "HEAD":
        return True
    shapes = [{"error_code", "message"}, {"detail", "status"}, {"error"}]
    return answer.content.startswith(b"{") and any(it <= answer.json().keys() for it in shapes)


def exercise(name, operation, statuses, findings):
    service = name.partition(".")[0]

    @hypothesis.seed(SEED)
    @hypothesis.settings(
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(requests_for(operation))
    def send(case):
        for part in ("path_parameters", "query", "body"):
            setattr(case, part, with_known(service, getattr(case, part)))
        answer = case.call(base_url=URL, session=http, timeout=TIMEOUT)
        statuses[answer.status_code] += 1
        request = f"{answer.request.method} {answer.request.url} {answer.request.body}"[:600]
        if answer.status_code >= 500 and answer.status_code != 501:
            findings.setdefault(name, f"{answer.text[:300]} for {request}")
        elif answer.status_code >= 400 and not is_databricks_error(answer):
            findings.setdefault(name, f"the error {answer.text[:300]!r} for {request}")
        elif answer.status_code == 200 and answer.content.startswith(b"{"):
            if "json" in answer.headers["content-type"][0]:
                remember(service, [case.body, answer.json()])
            try:
                case.validate_response(answer, checks=[response_schema_conformance])
            except FailureGroup as failures:
                findings.setdefault(name, f"{str(failures.exceptions[0])[:400]} for {request}")

    send()


def turn(item):
    name, operation = item
    # With another metastore assigned, or none, Unity Catalog refuses everything.
    if "Metastore" in name and "assign" in name.lower():
        return 3
    is_removal = operation.method.upper() == "DELETE" or "delete" in name
    return 2 if is_removal else 0 if "create" in name else 1


def main():
    names, statuses, findings = implemented(), defaultdict(Counter), {}
    remember(None, json.loads(sys.stdin.read()))
    for name, operation in sorted(operations(names), key=turn):
        exercise(name, operation, statuses[name], findings)
    findings |= {name: "no request was sent" for name in names if not statuses[name]}
    json.dump({"statuses": statuses, "findings": findings}, sys.stdout)


main()
