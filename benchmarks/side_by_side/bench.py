"""Measure our server, alone or beside a peer. Exits 1 if ours fails or time runs out.

Run it without a network:
  unshare -n sh -c 'ip link set lo up && python3 bench.py --ours CMD --peer CMD'
"""

import argparse
import json
import os
import signal
import sys
from collections import defaultdict
from contextlib import ExitStack, closing
from statistics import median

import fixtures
from client import Json, describe
from server import Server
from workloads import COLD, QUICK, WARM, Samples, Size

QUICK_DEADLINE_S = 44  # leaves time to stop the servers within 50 s


class OutOfTime(BaseException):
    """Not an Exception, so that it cannot be taken for a workload's failure."""


class Side:
    """One server command, and the server that is running for it."""

    def __init__(self, command: str) -> None:
        self.command = command
        self.server: Server | None = None
        self.stack = ExitStack()

    def samples(self, workload: str, size: Size) -> Samples:
        if workload in COLD:
            yield from COLD[workload](self.command, size)
            return
        self.server = self.server or self.stack.enter_context(Server(self.command))
        api = self.server.client(size.timeout)
        fixtures.reset(api)
        yield from WARM[workload](api, size)

    def close(self) -> None:
        if self.server:
            self.server.stop(kill=True)
        self.stack.close()
        self.server = None


def measure(workload: str, sides: dict[str, Side], size: Size) -> Json:
    """Take a step on each side in turn, swapping who goes first, and keep the medians."""
    samples: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in sides}
    fails = {}
    with ExitStack() as stack:
        running = {
            name: stack.enter_context(closing(side.samples(workload, size)))
            for name, side in sides.items()
        }
        while running:
            for name, steps in list(running.items()):
                try:
                    for label, value in next(steps).items():
                        samples[name][label].append(value)
                except StopIteration:
                    del running[name]
                except Exception as error:
                    fails[name] = describe(error)
                    del running[name], samples[name]
                    sides[name].close()
            running = dict(reversed(running.items()))
    metrics: dict[str, dict[str, float]] = defaultdict(dict)
    for name, by_label in samples.items():
        for label, values in by_label.items():
            metrics[label][name] = median(values)
    for label, row in metrics.items():
        if len(row) == 2:
            row["ratio"] = (
                row["ours"] / row["peer"] if label.endswith("per s") else row["peer"] / row["ours"]
            )
    return {"metrics": metrics, "fails": fails}


def show(workload: str, result: Json, columns: list[str]) -> None:
    def cell(row: dict[str, float], column: str) -> str:
        if column not in row:
            return "fails" if column in result["fails"] else "-"
        return f"{row[column]:,.0f}" if row[column] >= 100 else f"{row[column]:.3g}"

    for label, row in (result["metrics"] or {workload: {}}).items():
        print(f"{label:40}" + "".join(f"{cell(row, column):>10}" for column in columns), flush=True)
    for name, reason in result["fails"].items():
        print(f"  {name} fails {workload}: {reason}", flush=True)


def out_of_time(*_: object) -> None:
    raise OutOfTime


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--ours", required=True, metavar="CMD", help="server command, without --host and --port"
    )
    parser.add_argument(
        "--peer",
        metavar="CMD",
        help="command to compare with; a ratio above 1 means ours is better",
    )
    parser.add_argument(
        "--json", action="store_true", help="print one JSON document instead of the table"
    )
    parser.add_argument("--only", action="append", choices=[*COLD, *WARM], help="may be repeated")
    parser.add_argument(
        "--quick", action="store_true", help="smaller data, fewer samples, over within 50 s"
    )
    args = parser.parse_args()

    sides = {
        name: Side(command)
        for name, command in (("ours", args.ours), ("peer", args.peer))
        if command
    }
    columns = [*sides, "ratio"] if args.peer else [*sides]
    chosen = args.only or [*COLD, *WARM]
    results: Json = {}
    load = [os.getloadavg()[0]]
    if not args.json:
        print(" " * 40 + "".join(f"{column:>10}" for column in columns))
    signal.signal(signal.SIGTERM, out_of_time)
    signal.signal(signal.SIGALRM, out_of_time)
    signal.alarm(QUICK_DEADLINE_S if args.quick else 0)
    try:
        for workload in chosen:
            results[workload] = measure(workload, sides, QUICK if args.quick else Size())
            if not args.json:
                show(workload, results[workload], columns)
            if (
                not args.quick
            ):  # a fresh server for each workload, so that none inherits another's heap
                for side in sides.values():
                    side.close()
    except OutOfTime:
        pass
    finally:
        signal.alarm(0)
        for side in sides.values():
            side.close()

    load.append(os.getloadavg()[0])
    skipped = [workload for workload in chosen if workload not in results]
    if args.json:
        summary = {"quick": args.quick, "cores": os.cpu_count(), "load": load, "skipped": skipped}
        print(json.dumps(summary | {"workloads": results}, indent=1))
    else:
        if skipped:
            print("out of time, skipped:", ", ".join(skipped))
        print(f"load average {load[0]:.1f} before, {load[1]:.1f} after, on {os.cpu_count()} cores")
    return int(bool(skipped) or any("ours" in result["fails"] for result in results.values()))


if __name__ == "__main__":
    sys.exit(main())
