"""The stand-in hypervisor. It runs no guest, and a server's metadata decides how its live migrations go."""

import contextlib
import functools
import json
import queue
import time
from collections.abc import Callable, Sequence
from typing import Any

import futurist
from nova import exception, thread_pool_factory
from nova.compute import power_state
from nova.conf import CONF
from nova.virt import fake

from ..failures import FAIL_KEY, SECONDS_KEY, FailureStage, failure_text
from ..hardware import Hardware
from ..settings import Settings

_REPORT_SECONDS = 0.5
_BUSY_PASS_SECONDS = 1.3


class StandInHypervisor(fake.FakeDriver):
    default_seconds = 0.0
    hardware = Hardware()
    _reported_traits: Sequence[str] = ()

    @property
    def capabilities(self) -> dict[str, bool]:
        return {**fake.FakeDriver.capabilities, "supports_image_type_qcow2": self.hardware.qcow2}

    def init_host(self, host: str) -> None:
        super().init_host(host)
        self._set_nodes([f"{host}.lab.test"])  # as in many clouds, the node is not named like its service host
        self._interruptions: dict[str, queue.SimpleQueue[str]] = {}
        self._not_begun: set[str] = set()

    def get_host_ip_addr(self) -> str:
        return self.hardware.host_ip

    def get_available_resource(self, nodename: str) -> dict[str, Any]:
        usual, hardware = super().get_available_resource(nodename), self.hardware
        kinds = ("qemu", "kvm") if hardware.hypervisor_type == "QEMU" else ("fake",)
        return {
            **usual,
            "cpu_info": json.dumps({**json.loads(usual["cpu_info"]), "features": hardware.cpu_features}),
            "hypervisor_type": hardware.hypervisor_type,
            "hypervisor_version": hardware.hypervisor_version,
            "supported_instances": [("x86_64", kind, "hvm") for kind in kinds],
        }

    @staticmethod
    def _get_allocation_ratios(inventory: Any) -> dict[str, float]:
        """Nova keeps whichever ratios Placement has, so those of the last hardware would outlive it."""
        usual = {"VCPU": "cpu", "MEMORY_MB": "ram", "DISK_GB": "disk"}
        return {
            name: CONF[f"{kind}_allocation_ratio"] or CONF[f"initial_{kind}_allocation_ratio"]
            for name, kind in usual.items()
        }

    def update_provider_tree(self, provider_tree: Any, nodename: str, allocations: Any = None) -> None:
        super().update_provider_tree(provider_tree, nodename, allocations)
        inventory = provider_tree.data(nodename).inventory
        for name, changes in self.hardware.inventories.items():
            usual = inventory.pop(name, {})
            if changes is not None:
                inventory[name] = {**usual, "max_unit": changes.get("total", usual.get("total")), **changes}
        provider_tree.update_inventory(nodename, inventory)
        provider_tree.remove_traits(nodename, *self._reported_traits)
        provider_tree.add_traits(nodename, *self.hardware.traits)
        self._reported_traits = self.hardware.traits

    def get_host_uptime(self) -> str:
        return " 00:00:00 up 1 day,  0 users,  load average: 0.00, 0.00, 0.00"

    def check_can_live_migrate_destination(
        self, context: Any, instance: Any, source: Any, *args: Any, **kwargs: Any
    ) -> Any:
        # As libvirt does for a guest with no named model, which uses every feature of its host.
        if missing := set(json.loads(source["cpu_info"])["features"]) - set(self.hardware.cpu_features):
            raise exception.InvalidCPUInfo(reason=f"the target's CPU lacks {', '.join(sorted(missing))}")
        _fail_at("check", instance, exception.MigrationPreCheckError)
        return super().check_can_live_migrate_destination(context, instance, source, *args, **kwargs)

    def check_source_migrate_data_at_dest(
        self, context: Any, instance: Any, migrate_data: Any, migration: Any, *args: Any
    ) -> Any:
        if _stage(instance) == "claim":  # as the claim of NUMA nodes does, it names its host before it refuses
            migration.dest_compute = self._host
            migration.save()
        _fail_at("claim", instance, exception.MigrationPreCheckError)
        return migrate_data

    def pre_live_migration(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> Any:
        _fail_at("prepare", instance)
        return super().pre_live_migration(context, instance, *args, **kwargs)

    def live_migration(
        self,
        context: Any,
        instance: Any,
        dest: str,
        post_method: Callable[..., None],
        recover_method: Callable[..., None],
        block_migration: bool = False,
        migrate_data: Any = None,
    ) -> None:
        ending = self._copy_memory(instance, migrate_data.migration)
        if ending in ("abort", "broken_copy", "rollback"):
            # libvirt's driver calls an abort `failed` too. From Nova 32.2.1 on, it then raises the copy's error again.
            recover_method(context, instance, dest, migrate_data)
            if "rollback" not in (ending, _stage(instance)):
                raise exception.MigrationError(reason="operation aborted: job 'migration out' ended")
        else:
            _fail_at("crash", instance)
            self.destroy(context, instance, network_info=None)
            post_method(context, instance, dest, block_migration, migrate_data)

    def post_live_migration(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        _fail_at("post", instance)

    def post_live_migration_at_destination(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        super().post_live_migration_at_destination(context, instance, *args, **kwargs)
        died = _stage(instance) == "guest"
        self.instances[instance.uuid].state = power_state.CRASHED if died else instance.power_state

    def pause(self, instance: Any) -> None:
        self.instances[instance.uuid].state = power_state.PAUSED

    def unpause(self, instance: Any) -> None:
        self.instances[instance.uuid].state = power_state.RUNNING

    def live_migration_abort(self, instance: Any) -> None:
        if self._is_too_early(instance):
            raise exception.MigrationError(reason="no job is active on the domain")
        self._interruptions[instance.uuid].put("abort")

    def live_migration_force_complete(self, instance: Any) -> None:
        if not self._is_too_early(instance):
            self._interruptions[instance.uuid].put("complete")

    def _is_too_early(self, instance: Any) -> bool:
        """A copy that is slow to start begins just after the first request to end it."""
        too_early = instance.uuid in self._not_begun
        self._not_begun.discard(instance.uuid)
        return too_early

    def destroy(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        """A copy ends with its guest, or it would hold the host's only slot."""
        if copy := self._interruptions.get(instance.uuid):
            copy.put("rollback")
        super().destroy(context, instance, *args, **kwargs)

    def _copy_memory(self, instance: Any, migration: Any) -> str:
        """Take the server's time, unless interrupted, and say how the copy ended."""
        interruptions = self._interruptions[instance.uuid] = queue.SimpleQueue()
        seconds = float(instance.metadata.get(SECONDS_KEY, self.default_seconds))
        stage, began, total = _stage(instance), time.monotonic(), instance.flavor.memory_mb << 20
        endless = stage in ("stall", "slow_start")
        if stage == "slow_start":
            self._not_begun.add(instance.uuid)
        while (elapsed := time.monotonic() - began) < seconds or endless:
            if instance.uuid in self._not_begun:
                _save_counters(migration, 0, 0)
            else:
                _save_counters(migration, total, elapsed / (_BUSY_PASS_SECONDS if endless else seconds))
            with contextlib.suppress(queue.Empty):
                return interruptions.get(
                    timeout=_REPORT_SECONDS if endless else min(seconds - elapsed, _REPORT_SECONDS)
                )
        return stage or "complete"


def install(settings: Settings) -> None:
    StandInHypervisor.vcpus = settings.vcpus
    StandInHypervisor.memory_mb = settings.memory_mb
    StandInHypervisor.local_gb = settings.disk_gb
    StandInHypervisor.default_seconds = settings.migration_seconds
    fake.StandInHypervisor = StandInHypervisor  # Nova loads drivers only from nova.virt
    _give_each_host_a_migration_pool()


def _stage(instance: Any) -> str | None:
    return str(instance.metadata.get(FAIL_KEY, "")) or None


def _save_counters(migration: Any, total: int, passes: float) -> None:
    """The fields that libvirt's driver saves while it copies. For a busy guest, what remains is a sawtooth."""
    migration.memory_total, migration.memory_processed = total, int(total * passes)
    migration.memory_remaining = int(total * (1 - passes % 1))
    migration.disk_total = migration.disk_processed = migration.disk_remaining = 0
    with contextlib.suppress(exception.MigrationNotFound):  # deleted with its server
        migration.save()


def _fail_at(stage: FailureStage, instance: Any, error: Any = exception.MigrationError) -> None:
    if _stage(instance) == stage:
        raise error(reason=failure_text(stage))


def _give_each_host_a_migration_pool() -> None:
    """Nova has one pool for each process, which here would run one migration at a time in the whole cloud."""
    spawn_on_shared_pool = thread_pool_factory.spawn_on

    @functools.cache
    def pool_of(host: str) -> Any:
        return futurist.ThreadPoolExecutor(max_workers=CONF.max_concurrent_live_migrations)

    def spawn_on(kind: Any, work: Any, *args: Any, **kwargs: Any) -> Any:
        if kind is thread_pool_factory.ExecutorType.LIVE_MIGRATION:
            return pool_of(work.__self__.host).submit(work, *args, **kwargs)
        return spawn_on_shared_pool(kind, work, *args, **kwargs)

    thread_pool_factory.spawn_on = spawn_on
