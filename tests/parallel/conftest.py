import os
import subprocess
import sys

import pytest

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    """A scheduler and worker processes, as `dask scheduler` and `dask worker` start them, in a folder of their own."""

    def __init__(self, folder):
        from distributed import Client

        self.folder, self.file, self.workers = folder, folder / "scheduler.json", []
        self.scheduler = self._start("scheduler", "--port", "0")
        self.client = Client(scheduler_file=str(self.file), timeout=120, set_as_default=False)
        self.address = self.client.scheduler.address

    def _start(self, role, *options):
        command = [sys.executable, "-m", "dask", role, "--scheduler-file", self.file, *LOOPBACK, *options]
        with (self.folder / f"{role}.log").open("ab") as log:
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)

    def fill_up(self, count=2):
        while len(self.workers) < count:
            options = "--nthreads", "2", "--no-nanny", "--local-directory", self.folder / "disks"
            self.workers.append(self._start("worker", *options))
        wanted = {worker.pid for worker in self.workers}
        while set(self.client.run(os.getpid, on_error="ignore").values()) != wanted:
            assert all(worker.poll() is None for worker in self.workers), (self.folder / "worker.log").read_text()
            self.client.wait_for_workers(count, timeout=120)

    def kill_a_worker(self):
        worker = self.workers.pop(0)
        worker.kill()
        worker.wait()

    def stop(self):
        self.client.close()
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    pytest.importorskip("distributed")
    dask = Dask(tmp_path_factory.mktemp("dask"))
    yield dask
    dask.stop()


@pytest.fixture
def dask(started):
    """With two workers."""
    started.fill_up()
    return started
