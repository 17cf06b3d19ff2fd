"""The past of a cloud as its exporters would have shown it. Times are minutes from `end`, so mostly negative."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

Level = float | Callable[[float], float]

SCRAPE_SECONDS = 30


@dataclass
class History:
    end: datetime
    since: float = -80
    until: float = 0
    lines: list[str] = field(default_factory=list)

    def during(self, since: float = -80, until: float = 0) -> "History":
        """The same history, for series that exist only then."""
        return History(self.end, since, until, self.lines)

    def gauge(self, metric: str, level: Level, /, **labels: str) -> None:
        series = metric + "{" + ",".join(f"{name}={json.dumps(value)}" for name, value in labels.items()) + "}"
        for second in range(round(self.since * 60), round(self.until * 60) + 1, SCRAPE_SECONDS):
            value = level(second / 60) if callable(level) else level
            self.lines.append(f"{series} {value} {int(self.end.timestamp()) + second}")

    def counter(self, metric: str, per_second: float, polled_minutes: float = 0.5, /, **labels: str) -> None:
        def level(minute: float) -> float:
            return (minute - self.since) // polled_minutes * polled_minutes * 60 * per_second

        self.gauge(metric, level, **labels)

    def node(self, instance: str, busy: float, /, cores: int = 4, **labels: str) -> None:
        share = busy / cores
        for cpu in range(cores):
            for mode, rate in {"user": share, "idle": (1 - share) * 0.8, "iowait": (1 - share) * 0.2}.items():
                own = {"instance": instance, "cpu": str(cpu), "mode": mode}
                self.counter("node_cpu_seconds_total", rate, **own, **labels)

    def libvirt(self, server_id: str, cpu: float, *, family: str = "inovex", **labels: str) -> None:
        """Two vCPUs that each lack 0.1 cores, two disks of 300 B/s and two NICs of 30 B/s."""
        labels = {"domain": f"instance-{server_id[:8]}", "instance": "A:9177", **labels}
        if family == "inovex":
            self.gauge("libvirt_domain_openstack_info", 1, instance_id=server_id, instance_name='a"} or x', **labels)
        else:
            self.gauge("libvirt_domain_info_meta", 1, uuid=server_id, instance_name='a"} or x', **labels)

        def count(metric: str, rate: float, **more: str) -> None:
            self.counter(f"libvirt_domain_{metric}_total", rate, **labels, **more)

        count("info_cpu_time_seconds", cpu)
        for vcpu, disk, nic in (("0", "vda", "tap0"), ("1", "vdb", "tap1")):
            count("vcpu_delay_seconds", 0.1, vcpu=vcpu)
            count("block_stats_read_bytes", 100, target_device=disk)
            count("block_stats_write_bytes", 200, target_device=disk)
            count("interface_stats_receive_bytes", 10, target_device=nic)
            count("interface_stats_transmit_bytes", 20, target_device=nic)

    def ceilometer(self, server_id: str, cpu: float, **labels: str) -> None:
        """The same disks and NICs, polled every five minutes."""

        def count(meter: str, rate: float, resource: str) -> None:
            metric = f"ceilometer_{meter.replace('.', '_')}"
            self.counter(metric, rate, 5, counter=meter, resource=resource, **labels)

        count("cpu", cpu * 1e9, server_id)
        for disk, nic in (("vda", "tap1234abcd-ef"), ("vdb", "tap5678abcd-ef")):
            count("disk.device.read.bytes", 100, f"{server_id}-{disk}")
            count("disk.device.write.bytes", 200, f"{server_id}-{disk}")
            count("network.incoming.bytes", 10, f"instance-0000002a-{server_id}-{nic}")
            count("network.outgoing.bytes", 20, f"instance-0000002a-{server_id}-{nic}")

    def openmetrics(self) -> str:
        return "\n".join([*self.lines, "# EOF", ""])
