"""A real Dask scheduler and workers, on the loopback address only."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil

from tests.support import is_gone, wait_for


class Cluster:
    def __init__(self, folder, **environment):
        self.folder, self.processes = folder, []
        self.launch(
            "scheduler",
            "--port",
            "0",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            "scheduler.json",
            **environment,
        )
        wait_for(
            lambda: (
                (folder / "scheduler.json").exists() and (folder / "scheduler.json").read_text().rstrip().endswith("}")
            )
        )
        self.address = json.loads((folder / "scheduler.json").read_text())["address"]

    def launch(self, *arguments, **environment):
        command = [Path(sys.executable).with_name("dask"), *arguments, "--host", "127.0.0.1"]
        self.processes.append(
            psutil.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL, env=os.environ | environment)
        )

    def add_workers(self, count, total, **environment):
        import distributed

        self.launch(
            "worker",
            self.address,
            "--nworkers",
            str(count),
            "--nthreads",
            "1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            **environment,
        )
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(total, timeout=120)

    def stop(self):
        for process in self.processes:
            for member in [*process.children(recursive=True), process]:
                if not is_gone(member):
                    member.kill()
            process.wait()
