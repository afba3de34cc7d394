"""Hosts on one machine: network namespaces on a bridge, apart from the machine's own network."""

import os
import shutil
import subprocess
import sys
import uuid
from contextlib import ExitStack, contextmanager

import pytest


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True, text=True)


class Network:
    def __init__(self, hosts, folder):
        self.folder = folder
        self.addresses = {host: f"10.77.0.{number}" for number, host in enumerate(hosts, 1)}
        self._prefix = f"clicklens-{uuid.uuid4().hex[:8]}"

    def namespace(self, host):
        return f"{self._prefix}-{host}"

    @contextmanager
    def built(self):
        """Skips the test where namespaces cannot be made."""
        if not hasattr(os, "geteuid") or os.geteuid() != 0:
            pytest.skip("only root can make network namespaces")
        if not shutil.which("ip"):
            pytest.skip("no `ip` on PATH: install iproute2")
        switch = self.namespace("switch")
        try:
            ip("netns", "add", switch)
        except subprocess.CalledProcessError as error:
            pytest.skip(f"no network namespaces here: {error.stderr.strip()}")
        with ExitStack() as stack:
            stack.callback(ip, "netns", "delete", switch)
            ip("-n", switch, "link", "add", "name", "br0", "up", "type", "bridge")
            for host, address in self.addresses.items():
                own, port = self.namespace(host), f"to-{host}"
                ip("netns", "add", own)
                stack.callback(ip, "netns", "delete", own)
                ip("-n", switch, "link", "add", port, "type", "veth", "peer", "eth0", "netns", own)
                ip("-n", switch, "link", "set", port, "master", "br0", "up")
                ip("-n", own, "address", "add", f"{address}/24", "dev", "eth0")
                ip("-n", own, "link", "set", "eth0", "up")
                ip("-n", own, "link", "set", "lo", "up")
            yield self

    @contextmanager
    def running(self, host, *arguments, **variables):
        """Python on that host, until the block ends. The process has its `output` and `errors`."""
        # `ip netns exec` becomes the command, so a signal to the process reaches Python.
        command = [
            "ip",
            "netns",
            "exec",
            self.namespace(host),
            sys.executable,
            *map(str, arguments),
        ]
        stem = self.folder / f"{host}-{uuid.uuid4().hex[:8]}"
        output, errors = stem.with_suffix(".out"), stem.with_suffix(".err")
        env = {**os.environ, "no_proxy": "*", "PREFECT_HOME": str(self.folder / host), **variables}
        with (
            output.open("w") as out,
            errors.open("w") as err,
            subprocess.Popen(command, env=env, cwd=self.folder, stdout=out, stderr=err) as process,
        ):
            process.output, process.errors = output, errors
            try:
                yield process
            finally:
                process.kill()
