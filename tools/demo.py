"""`make demo`: rebalance the demo cloud in a lab of its own, with the shipped playbook."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.violations import figures, violations
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.files import read_file
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import connect
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.gather import gather
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.formatting import table

from .lab import Lab, LabError, processes
from .lab.demo import seed_demo
from .lab.settings import PROJECT_ROOT

FOLDER = PROJECT_ROOT / ".lab-demo"
POLICY = "examples/policy.yml"
OUTPUT = "evenkeel-output/demo"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def read_cloud(lab: Lab) -> Replay:
    snapshot = gather(connect({"cloud": lab.cloud}), print)
    return Replay(Context(snapshot, read_policy(read_file(str(PROJECT_ROOT / POLICY)), POLICY)))


def show(title: str, cloud: Replay) -> None:
    loads = {host: cloud.load(host) for host in sorted(cloud.servers_on)}
    rows = [(host, it.servers, it.memory_mb // 1024, it.vcpus, "#" * (it.vcpus // 2)) for host, it in loads.items()]
    broken = violations(cloud)
    print(f"\n{title}\n", *table([("Host", "servers", "GiB", "vCPUs", ""), *rows]), sep="\n")
    print(f"\nvCPU deviation: {figures(cloud, broken).vcpu_deviation}. Rule violations: {len(broken)}.")
    print(*(f"  {each.reason}\n" for each in broken), sep="", flush=True)


def rebalance() -> None:
    arguments = ["evenkeel.cloud.rebalance", "-e", f"evenkeel_policy_file={POLICY}"]
    arguments += ["-e", f"evenkeel_output_dir={OUTPUT}", "-e", "migrate_poll_interval=0.5"]
    print("ansible-playbook", *arguments, flush=True)
    command = [str(Path(sys.executable).with_name("ansible-playbook")), "--inventory", "localhost,", *arguments]
    with subprocess.Popen(command, cwd=PROJECT_ROOT, stdin=subprocess.DEVNULL) as playbook:
        try:
            if playbook.wait():
                sys.exit(f"The playbook failed. The lab's logs are in {FOLDER}.")
        finally:
            playbook.terminate()


def demonstrate() -> None:
    print("Starting Keystone, Placement, Glance and Nova on loopback.", flush=True)
    lab = Lab.start(FOLDER)
    # The demo moves servers, so no setting of the user's own cloud may reach it.
    for name in [name for name in os.environ if name.startswith("OS_")]:
        del os.environ[name]
    os.environ.update(lab.env, OS_CLIENT_SECURE_FILE=lab.env["OS_CLIENT_CONFIG_FILE"], no_proxy="127.0.0.1,localhost")
    print("Booting the demo's servers.", flush=True)
    seed_demo(lab)
    show("Before", read_cloud(lab))
    rebalance()
    after = read_cloud(lab)
    show(f"After {len(lab.migrations())} live migrations, read back from Nova", after)
    if violations(after):
        sys.exit("Rules are still broken.")
    print(f"The snapshot, plan, result and report.html are in {OUTPUT}.")


def main() -> None:
    if processes.running(FOLDER):
        sys.exit("Another demo is running, or was killed. Wait for it, or run: make lab-stop")
    for number in STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    try:
        demonstrate()
    except LabError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
    finally:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)  # a second Ctrl-C must not leave services behind
        processes.stop(FOLDER)
        print("The lab is stopped.")


if __name__ == "__main__":
    main()
