"""Start, seed and stop a lab: a real OpenStack control plane on loopback."""

import argparse
import dataclasses
import shlex
import sys
from pathlib import Path

from . import processes
from .demo import seed_demo
from .lab import Lab
from .settings import WITH_GUESTS, LabError, Settings


def up(arguments: argparse.Namespace) -> None:
    usual = WITH_GUESTS if arguments.guests else Settings()
    settings = dataclasses.replace(
        usual,
        hosts=arguments.hosts or usual.hosts,
        migration_seconds=arguments.migration_seconds,
        neutron_and_cinder=arguments.neutron_and_cinder,
        nova_conf=dict(arguments.set),
    )
    lab = Lab.start(arguments.state, settings)
    print("export", *(f"{name}={shlex.quote(value)}" for name, value in lab.env.items()))


def seed(arguments: argparse.Namespace) -> None:
    lab = Lab.attach(arguments.state)
    print(f"Seeded {seed_demo(lab)} servers on {len(lab.hosts)} hosts.")


def truth(arguments: argparse.Namespace) -> None:
    lab = Lab.attach(arguments.state)
    if not lab.state.settings.guests:
        raise LabError("This lab has no real guests. Start one with: up --guests")
    for host in lab.hosts:
        for guest, state in lab.guests.domains(host).items():
            print(host, guest, state, *lab.guests.heartbeats(guest, host)[-1:])


def down(arguments: argparse.Namespace) -> None:
    processes.stop(arguments.state.resolve())


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write SECTION.OPTION=VALUE, e.g. api.max_limit=1000")
    return name, value


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.lab", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for run, summary in (
        (up, "start an empty lab, and print the environment that reaches it"),
        (seed, "replace the lab's contents with the demo cloud"),
        (truth, "show each real guest as libvirt and its own console have it"),
        (down, "stop the lab"),
    ):
        command = commands.add_parser(run.__name__, help=summary)
        command.set_defaults(run=run)
        command.add_argument("--state", type=Path, default=Path(".lab"), help="the lab's folder (default: .lab)")
    starting = commands.choices["up"]
    starting.add_argument("--guests", action="store_true", help="run real guests, on libvirt and QEMU")
    starting.add_argument("--neutron-and-cinder", action="store_true", help="run the real Neutron and Cinder")
    starting.add_argument("--hosts", type=int, help=f"default: {Settings.hosts}, or {WITH_GUESTS.hosts} with guests")
    starting.add_argument("--migration-seconds", type=float, default=0.0, help="how long a memory copy takes")
    starting.add_argument(
        "--set", type=assignment, action="append", default=[], metavar="SECTION.OPTION=VALUE", help="for nova.conf"
    )
    arguments = parser.parse_args()
    try:
        arguments.run(arguments)
    except LabError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
