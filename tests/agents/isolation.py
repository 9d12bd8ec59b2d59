"""Installing the agents, and the namespaces that are the only place where they run."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from typing import NoReturn


def install(packages: Path) -> None:
    """No script of a package is run, since one of them would start its agent."""
    packages.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("package.json"), packages)
    options = ["--ignore-scripts", "--engine-strict", "--no-audit", "--no-fund"]
    subprocess.run(["npm", "install", "--prefix", packages, *options], stdout=sys.stderr, check=True)


def is_isolated() -> bool:
    return os.getpid() == 1 and [name for _, name in socket.if_nameindex()] == ["lo"]


def start_again_isolated() -> NoReturn:
    """With only loopback, and with processes and mounts that all end when the script does."""
    namespaces = ["--map-root-user", "--net", "--mount-proc", "--pid", "--kill-child"]
    shell = ["sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', "sh"]
    os.execvpe("unshare", ["unshare", *namespaces, *shell, sys.executable, *sys.argv, "--inside"], {"PATH": os.environ["PATH"]})
