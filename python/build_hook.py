"""Puts the server and DuckDB's library into the wheel, so that installing it needs no Rust.

The binary is the `minilake` command itself, with no Python in front to slow its start. It looks for
the library in `../lib/minilake`.

| Variable | Meaning |
|---|---|
| `MINILAKE_WHEEL_BINARY` | A binary that is built already; `DUCKDB_LIB_DIR` then has the library |
| `MINILAKE_WHEEL_PLATFORM` | The wheel's platform tag, such as `manylinux_2_28_x86_64` |
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LIBRARY = "libduckdb.dylib" if sys.platform == "darwin" else "libduckdb.so"
NEEDS = "Building needs Rust 1.95, a C compiler and Node.js 20.19. A built wheel needs none."


class ServerHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if prebuilt := os.environ.get("MINILAKE_WHEEL_BINARY"):
            binary, library = Path(prebuilt), Path(os.environ["DUCKDB_LIB_DIR"], LIBRARY)
        else:
            binary, library = build(Path(self.root))
        platform = os.environ.get("MINILAKE_WHEEL_PLATFORM") or sysconfig.get_platform()
        build_data["tag"] = "py3-none-" + platform.replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False
        build_data["shared_scripts"][str(binary.resolve())] = "minilake"
        build_data["shared_data"][str(library.resolve())] = f"lib/minilake/{LIBRARY}"


def build(root: Path) -> tuple[Path, Path]:
    """The binary and the library, wherever cargo says that they are."""
    if not shutil.which("cargo"):
        sys.exit(f"cargo is not on the PATH. {NEEDS}")
    command = [
        "cargo",
        "build",
        "--release",
        "--locked",
        "--message-format=json-render-diagnostics",
    ]
    # pip hides cargo's warnings, so a page that does not build would go missing unseen.
    variables = {"MINILAKE_UI": "require", **os.environ}
    done = subprocess.run(command, cwd=root, env=variables, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"cargo could not build minilake, and says why above. {NEEDS}")
    messages = [json.loads(line) for line in done.stdout.splitlines()]
    [binary] = [message["executable"] for message in messages if message.get("executable")]
    folders = [path for message in messages for path in message.get("linked_paths", [])]
    libraries = (Path(folder.removeprefix("native="), LIBRARY) for folder in folders)
    return Path(binary), next(library for library in libraries if library.exists())
