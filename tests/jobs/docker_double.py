"""A stand-in for the Docker Engine API, written from its reference (version 1.45).

A "container" is a process group on this machine, so the real runtime runs in it. The double checks
what an engine would: that the image and the mounts' sources exist, that names are unique, and that
a command's files lie within its mounts. The bridge's gateway is another loopback address.
"""

import contextlib
import json
import os
import re
import secrets
import signal
import socketserver
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

VERSION = "1.45"
GATEWAY = "127.0.0.2"
SPARK_SUBMIT = "/opt/spark/bin/spark-submit"


class Refusal(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


class Container:
    def __init__(self, name, config):
        self.id, self.name, self.config = secrets.token_hex(32), name, config
        self.process = None

    @property
    def is_running(self):
        return bool(self.process) and self.process.poll() is None

    @property
    def exit_code(self):
        code = self.process.wait()
        return 128 - code if code < 0 else code

    def kill(self):
        """A container's processes end with its first."""
        if self.process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class Engine(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, socket_path, images):
        super().__init__(str(socket_path), Handler)
        self.host = f"unix://{socket_path}"
        self.images = images
        self.containers, self.created, self.killed = {}, [], []
        self.info = {"OperatingSystem": "Debian", "SecurityOptions": []}
        # What `inspect` answers for containers that were not created here, and their volumes.
        self.others, self.volumes = {}, set()
        # The command that stands for the image's spark-submit. `None` runs the script alone.
        self.spark_submit, self.variables = None, {}
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
        for container in self.created:
            container.kill()

    def find(self, id):
        if id not in self.containers:
            raise Refusal(404, f"No such container: {id}")
        return self.containers[id]

    def create(self, name, config):
        if config["Image"] not in self.images:
            raise Refusal(404, f"No such image: {config['Image']}")
        if name in [it.name for it in self.containers.values()]:
            raise Refusal(409, f'Conflict. The container name "/{name}" is already in use')
        mounts = config["HostConfig"]["Mounts"]
        if len({mount["Target"] for mount in mounts}) < len(mounts):
            raise Refusal(400, "Duplicate mount point")
        for mount in mounts:
            source = mount["Source"]
            if not (Path(source).exists() if mount["Type"] == "bind" else source in self.volumes):
                raise Refusal(400, f"invalid mount config: {source} does not exist")
        container = Container(name, config)
        self.containers[container.id] = container
        self.created.append(container)
        return container

    def start(self, container):
        program, *arguments = container.config["Cmd"]
        folder = container.config["WorkingDir"]
        targets = [mount["Target"] for mount in container.config["HostConfig"]["Mounts"]]
        files = [folder, *(path for it in arguments if it[0] == "/" for path in it.split(":"))]
        hidden = [it for it in files if not any(map(Path(it).is_relative_to, targets))]
        if program != SPARK_SUBMIT or hidden:
            raise Refusal(400, f"no such file or directory: {hidden or program}")
        # The script and its spec come last.
        command = (
            [self.spark_submit, *arguments]
            if self.spark_submit
            else [sys.executable, *arguments[-2:]]
        )
        variables = dict(entry.split("=", 1) for entry in container.config["Env"])
        container.process = subprocess.Popen(
            command,
            cwd=folder,
            env={"PATH": os.environ["PATH"]} | self.variables | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        version, path = re.fullmatch(r"(?:/v([\d.]+))?(/.*)", url.path).groups()
        self.query = {name: values[0] for name, values in parse_qs(url.query).items()}
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            if version and path != "/version" and float(version) > float(VERSION):
                raise Refusal(400, f"client version {version} is too new")
            self.route(self.server, self.command, path.split("/")[1:])
        except Refusal as refusal:
            self.answer(refusal.status, {"message": refusal.message})
        except ConnectionError:
            self.close_connection = True

    do_POST = do_DELETE = do_GET

    def route(self, engine, method, path):
        match method, *path:
            case "GET", "version":
                self.answer(200, {"ApiVersion": VERSION, "MinAPIVersion": "1.24"})
            case "GET", "info":
                self.answer(200, engine.info)
            case "GET", "images", name, "json" if name in engine.images:
                self.answer(200, {"Id": name})
            case "GET", "networks", "bridge":
                ranges = [{"Subnet": "127.0.0.0/8", "Gateway": GATEWAY}]
                self.answer(200, {"Name": "bridge", "IPAM": {"Config": ranges}})
            case "GET", "containers", "json":
                self.answer(200, [{"Id": it.id} for it in self.listed(engine)])
            case "GET", "containers", id, "json":
                self.answer(200, engine.others.get(id) or self.inspect(engine.find(id)))
            case "POST", "containers", "create":
                container = engine.create(self.query.get("name"), json.loads(self.body))
                self.answer(201, {"Id": container.id, "Warnings": []})
            case "POST", "containers", id, "start":
                engine.start(engine.find(id))
                self.answer(204)
            case "GET", "containers", id, "logs":
                self.stream_logs(engine.find(id))
            case "POST", "containers", id, "wait":
                self.answer(200, {"StatusCode": engine.find(id).exit_code})
            case "POST", "containers", id, "kill":
                if not engine.find(id).is_running:
                    raise Refusal(409, f"Container {id} is not running")
                engine.find(id).kill()
                engine.killed.append(id)
                self.answer(204)
            case "DELETE", "containers", id:
                if engine.find(id).is_running and not self.is_set("force"):
                    raise Refusal(409, "You cannot remove a running container")
                engine.containers.pop(id).kill()
                self.answer(204)
            case _:
                raise Refusal(404, "page not found")

    def is_set(self, name):
        return self.query.get(name) in ("1", "true")

    def listed(self, engine):
        wanted = set(json.loads(self.query.get("filters", "{}")).get("label", []))
        for container in list(engine.containers.values()):
            labels = {f"{key}={value}" for key, value in container.config["Labels"].items()}
            if wanted <= labels and (container.is_running or self.is_set("all")):
                yield container

    def inspect(self, container):
        return {"Id": container.id, "State": {"Running": container.is_running, "OOMKilled": False}}

    def stream_logs(self, container):
        """Without a terminal, each frame has its stream and its length in eight bytes."""
        if not (self.is_set("stdout") and self.is_set("follow")):
            raise Refusal(400, "the double only follows stdout")
        self.send_response(200)
        self.send_header("Content-Type", "application/vnd.docker.multiplexed-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with container.process.stdout as output:
            while data := output.read1():
                frame = struct.pack(">BxxxI", 1, len(data)) + data
                self.wfile.write(b"%x\r\n%s\r\n" % (len(frame), frame))
        self.wfile.write(b"0\r\n\r\n")

    def answer(self, status, content=None):
        body = b"" if content is None else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
