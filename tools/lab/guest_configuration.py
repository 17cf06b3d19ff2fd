"""The files that only a lab with real guests has: those of the hosts, the broker and the web servers."""

import json
import os
import shlex
import uuid
from pathlib import Path

from tools.programs import run

from . import virtualenv
from .settings import LabError, State

PROGRAMS = {
    "libvirtd": Path("/usr/sbin/libvirtd"),
    "haproxy": Path("/usr/sbin/haproxy"),
    "rabbitmq": Path("/usr/lib/rabbitmq/bin/rabbitmq-server"),
}
SPLIT_HOST = "cmp03"  # has two NUMA nodes, where the others have one
LONGEST_FOLDER = 40  # a socket's path may have 108 bytes, and QEMU's lie deep within the folder


def check_machine(folder: Path) -> None:
    if missing := [name for name, path in PROGRAMS.items() if not path.exists()]:
        raise LabError(f"Real guests need {', '.join(missing)}. Install them as root: make setup-guests")
    if len(bytes(folder)) > LONGEST_FOLDER:
        raise LabError(f"{folder} is too long for QEMU's sockets. Choose a --state of at most {LONGEST_FOLDER} bytes.")


def write_files(state: State) -> None:
    _assemble_guest(state)
    _write_broker(state)
    _write_web_servers(state)
    _write_what_hosts_share(state)
    for host in state.settings.host_names:
        _write_host(state, host)


def _assemble_guest(state: State) -> None:
    code = state.folder / "guest.o"
    run("as", "--32", "-o", code, Path(__file__).with_name("guest.s"))
    run("ld", "-m", "elf_i386", "-Ttext=0x7c00", "-e", "0x7c00", "--oformat=binary", "-o", state.image_file, code)
    os.truncate(state.image_file, 1 << 20)


def _write_broker(state: State) -> None:
    everything = dict.fromkeys(("configure", "read", "write"), ".*")
    definitions = {
        "users": [{"name": "lab", "password": state.password, "tags": []}],
        "vhosts": [{"name": cell} for cell in state.settings.cells],
        "permissions": [{"user": "lab", "vhost": cell, **everything} for cell in state.settings.cells],
    }
    (state.folder / "rabbitmq.json").write_text(json.dumps(definitions))
    state.conf_file("rabbitmq").write_text(
        f"listeners.tcp.1 = 127.0.0.1:{state.ports['amqp']}\nload_definitions = {state.folder}/rabbitmq.json\n"
    )


def _write_web_servers(state: State) -> None:
    """With Kolla-Ansible's settings, but for the sockets, which are handed down, and the number of workers."""
    key = state.folder / "haproxy.pem.key"
    run(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "30", "-subj", "/CN=lab"),
        *("-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost", "-keyout", key, "-out", state.certificate),
    )
    (state.folder / "uwsgi.ini").write_text(f"""\
[uwsgi]
add-header = Connection: close
buffer-size = 65535
enable-threads = true
http = fd://$(BACKEND_DESCRIPTOR)
http-auto-chunked = true
http-chunked-input = true
http-raw-body = true
lazy-apps = true
master = true
module = tools.lab.services.nova_api:application
need-app = true
processes = 1
threads = 4
socket-timeout = 30
thunder-lock = true
virtualenv = {virtualenv.FOLDER}
""")
    state.conf_file("haproxy").write_text(f"""\
global
    log stdout format raw local0
    ssl-default-bind-options ssl-min-ver TLSv1.2
defaults
    log global
    mode http
    option httplog
    option forwardfor
    option redispatch
    retries 3
    timeout http-request 10s
    timeout http-keep-alive 10s
    timeout queue 1m
    timeout connect 10s
    timeout client 1m
    timeout server 1m
frontend nova_front
    bind "fd@$FRONTEND_DESCRIPTOR" ssl crt {state.certificate}
    http-request del-header X-Forwarded-Proto
    http-request set-header X-Forwarded-Proto https if {{ ssl_fc }}
    default_backend nova_back
backend nova_back
    server controller 127.0.0.1:{state.ports["uwsgi"]}
""")


def _write_what_hosts_share(state: State) -> None:
    for name in ("instances", "bin"):
        (state.folder / name).mkdir()
    names = [f"{state.address(host)} {host}.lab.test {host}\n" for host in state.settings.host_names]
    (state.folder / "hosts").write_text("".join(["127.0.0.1 localhost\n", *names]))
    (state.folder / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")  # no DNS
    for program in ("ssh", "scp"):
        stand_in = [str(virtualenv.PYTHON), "-m", "tools.lab.services.remote_copy", program, str(state.folder)]
        (state.folder / "bin" / program).write_text(f'#!/bin/sh\nexec {shlex.join(stand_in)} "$@"\n')
        (state.folder / "bin" / program).chmod(0o755)


def _write_host(state: State, host: str) -> None:
    home = state.folder / host
    for name in ("instances", "libvirt", "run"):
        (home / name).mkdir(parents=True)
    # libvirt will not migrate to a host that has its own UUID.
    (home / "libvirt/libvirtd.conf").write_text(f'host_uuid = "{uuid.uuid4()}"\nmax_client_requests = 20\n')
    (home / "libvirt/qemu.conf").write_text(
        f'migration_address = "{state.address(host)}"\n'  # the default listens on every address
        'stdio_handler = "file"\nsecurity_driver = "none"\nmax_core = 0\n'
    )
    _write_numa_nodes(home / "numa", 2 if host == SPLIT_HOST else 1, state.settings.memory_mb)


def _write_numa_nodes(folder: Path, count: int, memory_mb: int) -> None:
    """What the host has for /sys/devices/system/node, from which libvirt also takes the size of its memory."""
    machine_cpus = os.cpu_count() or 1
    for node in range(count):
        here, cpus = folder / f"node{node}", range(node, machine_cpus, count)
        (here / "hugepages").mkdir(parents=True)
        for cpu in cpus:
            (here / f"cpu{cpu}").symlink_to(f"/sys/devices/system/cpu/cpu{cpu}")
        mask = sum(1 << cpu for cpu in cpus).to_bytes(4 * (machine_cpus // 32 + 1), "big")
        (here / "cpumap").write_text(mask.hex(",", 4) + "\n")
        (here / "distance").write_text(" ".join("10" if other == node else "20" for other in range(count)) + "\n")
        sizes = [f"Node {node} Mem{kind}: {memory_mb * 1024 // count} kB\n" for kind in ("Total", "Free")]
        (here / "meminfo").write_text("".join(sizes))
    for name in ("online", "possible"):
        (folder / name).write_text(f"0-{count - 1}\n")
