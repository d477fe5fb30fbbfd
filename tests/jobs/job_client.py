"""Builds tasks as JSON, and runs jobs through the SDK."""

import io
import uuid

from databricks.sdk.service import jobs
from databricks.sdk.service.workspace import ImportFormat
from wire_checks import arguments

from harness import eventually

ENDED = {"TERMINATED", "SKIPPED", "INTERNAL_ERROR"}


def task(key, *after, **fields):
    """`after` has keys, or `(key, outcome)` for a condition."""
    depends_on = [
        {"task_key": it} if isinstance(it, str) else {"task_key": it[0], "outcome": it[1]}
        for it in after
    ]
    return {"task_key": key, "depends_on": depends_on} | fields


def condition(left, op="EQUAL_TO", right="x"):
    return {"condition_task": {"left": left, "op": op, "right": right}}


SUCCEEDS = condition("x")
FAILS = condition("not a number", "LESS_THAN", "1")
# Fails once and then waits a day for its retry, at no cost.
LINGERS = FAILS | {"max_retries": 1, "min_retry_interval_millis": 86_400_000}


def state(run):
    result = run.state.result_state
    return run.state.life_cycle_state.value, result and result.value


def latest(run):
    """The last attempt of each task, by key."""
    return {it.task_key: it for it in run.tasks}


def results(run):
    return {key: state(it)[1] for key, it in latest(run).items()}


class Jobs:
    def __init__(self, w):
        self.w = w
        warehouse = w.warehouses.create(name=str(uuid.uuid4()), cluster_size="Small")
        self.warehouse_id = warehouse.response.id

    def create(self, *tasks, **fields):
        fields = arguments(jobs.JobSettings, fields | {"tasks": list(tasks)})
        return self.w.jobs.create(**fields).job_id

    def start(self, job_id, **options):
        return self.w.jobs.run_now(job_id, **options).run_id

    def get(self, run_id):
        return self.w.jobs.get_run(run_id, include_history=True, include_resolved_values=True)

    def wait(self, run_id):
        """The SDK's own waiter sleeps for a second or more."""
        eventually(lambda: state(self.w.jobs.get_run(run_id))[0] in ENDED)
        return self.get(run_id)

    def wait_for_task(self, run_id, key, life_cycle):
        eventually(lambda: state(latest(self.get(run_id))[key])[0] == life_cycle)
        return latest(self.get(run_id))[key]

    def run(self, *tasks, **fields):
        return self.wait(self.start(self.create(*tasks, **fields)))

    def output(self, run, key):
        return self.w.jobs.get_run_output(latest(run)[key].run_id)

    def upload(self, path, text):
        content = io.BytesIO(text.encode())
        self.w.workspace.upload(path, content, format=ImportFormat.AUTO, overwrite=True)
        return path

    def sql(self, text, **parameters):
        """The fields of a task that runs this text from a file."""
        file = {"path": self.upload(f"/Shared/{uuid.uuid4()}.sql", text)}
        fields = {"warehouse_id": self.warehouse_id, "file": file, "parameters": parameters}
        return {"sql_task": fields}

    def rows(self, statement):
        answer = self.w.statement_execution.execute_statement(statement, self.warehouse_id)
        assert answer.status.state.value == "SUCCEEDED", answer.status
        return answer.result and answer.result.data_array
