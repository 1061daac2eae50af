"""A real PostgreSQL server."""

import os
import secrets
import shutil
import signal
import subprocess
from pathlib import Path

import psycopg

from tests.support.processes import Process, free_port
from tests.support.tools import need

PASSWORD = "correct-horse-battery"


def postgres_program(name):
    """Debian keeps them off PATH."""
    return str(max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default="")) or need(name)


class PostgresServer(Process):
    def __init__(self):
        super().__init__()
        self.port = free_port()
        self.url = f"postgresql://astragal:{PASSWORD}@127.0.0.1:{self.port}"
        (self.folder / "password").write_text(PASSWORD)
        user = []
        if os.geteuid() == 0:  # As whom PostgreSQL refuses to run.
            shutil.chown(self.folder, "nobody")
            user = [need("setpriv"), "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        self.cwd = self.folder
        initdb = [postgres_program("initdb"), "data", "--no-sync", "--no-locale", "--encoding=UTF8"]
        login = ["--username=astragal", "--pwfile=password", "--auth=scram-sha-256"]
        subprocess.run([*user, *initdb, *login], cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        self.command = [*user, postgres_program("postgres"), "-D", "data", "-p", self.port]
        self.command += ["-h", "127.0.0.1", "-k", "", "-F"]

    def is_ready(self):
        return "ready to accept connections" in self.log(latest=True)

    def new_database(self):
        """Its URL."""
        name = f"test{secrets.token_hex(4)}"
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"

    def kill(self):
        """As abrupt as a crash, but it takes its children along, which are in groups of their own."""
        if self.running:
            self.send_signal(signal.SIGQUIT)
            self.wait()
        super().kill()
