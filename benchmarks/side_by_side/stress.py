"""Strain a server as a user's CI would. Every check starts its own. Exits 1 unless all hold.

Run it without a network:  unshare -n sh -c 'ip link set lo up && python3 stress.py --server CMD'
"""

import argparse
import signal
import sys

import checks_input
import checks_load
from client import describe

CHECKS = {check.__name__: check for check in (*checks_load.CHECKS, *checks_input.CHECKS)}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--server", required=True, metavar="CMD", help="server command, without --host and --port"
    )
    parser.add_argument("--only", action="append", choices=list(CHECKS), help="may be repeated")
    args = parser.parse_args()
    signal.signal(
        signal.SIGTERM, signal.default_int_handler
    )  # unwind, so that no server is left behind

    chosen, held = args.only or list(CHECKS), 0
    for name in chosen:
        try:
            verdict, note = "holds", CHECKS[name](args.server)
            held += 1
        except Exception as error:
            verdict, note = "FAILS", describe(error)
        print(f"{verdict}  {name:20}{note}", flush=True)
    print(f"{held}/{len(chosen)} checks hold")
    return int(held < len(chosen))


if __name__ == "__main__":
    sys.exit(main())
