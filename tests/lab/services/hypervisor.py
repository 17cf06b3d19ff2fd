"""The stand-in hypervisor. It runs no guest, and a server's metadata decides how its live migrations go."""

import functools
import queue
from collections.abc import Callable
from typing import Any

import futurist
from nova import exception, thread_pool_factory
from nova.conf import CONF
from nova.virt import fake

from ..description import FAIL_KEY, SECONDS_KEY, FailureStage
from ..settings import Settings


class StandInHypervisor(fake.FakeDriver):
    default_seconds = 0.0

    def init_host(self, host: str) -> None:
        super().init_host(host)
        self._set_nodes([f"{host}.lab.test"])  # as in many clouds, the node is not named like its service host
        self._interruptions: dict[str, queue.SimpleQueue[str]] = {}

    def get_host_ip_addr(self) -> str:
        return "127.0.0.1"

    def get_host_uptime(self) -> str:
        return " 00:00:00 up 1 day,  0 users,  load average: 0.00, 0.00, 0.00"

    def check_can_live_migrate_destination(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> Any:
        _fail_at("check", instance, exception.MigrationPreCheckError)
        return super().check_can_live_migrate_destination(context, instance, *args, **kwargs)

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
        ending = self._copy_memory(instance)
        if ending == "abort":
            recover_method(context, instance, dest, migrate_data, migration_status="cancelled")
        elif ending == "rollback":
            recover_method(context, instance, dest, migrate_data)
        else:
            _fail_at("crash", instance)
            self.destroy(context, instance, network_info=None)
            post_method(context, instance, dest, block_migration, migrate_data)

    def post_live_migration(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        _fail_at("post", instance)

    def live_migration_abort(self, instance: Any) -> None:
        self._interruptions[instance.uuid].put("abort")

    def live_migration_force_complete(self, instance: Any) -> None:
        self._interruptions[instance.uuid].put("complete")

    def _copy_memory(self, instance: Any) -> str:
        """Take the server's time, unless interrupted, and say how the copy ended."""
        self._interruptions[instance.uuid] = queue.SimpleQueue()
        seconds = float(instance.metadata.get(SECONDS_KEY, self.default_seconds))
        try:
            return self._interruptions[instance.uuid].get(timeout=seconds)
        except queue.Empty:
            return str(instance.metadata.get(FAIL_KEY, "complete"))


def install(settings: Settings) -> None:
    StandInHypervisor.vcpus = settings.vcpus
    StandInHypervisor.memory_mb = settings.memory_mb
    StandInHypervisor.local_gb = settings.disk_gb
    StandInHypervisor.default_seconds = settings.migration_seconds
    fake.StandInHypervisor = StandInHypervisor  # Nova loads drivers only from nova.virt
    _give_each_host_a_migration_pool()


def _fail_at(stage: FailureStage, instance: Any, error: Any = exception.MigrationError) -> None:
    if instance.metadata.get(FAIL_KEY) == stage:
        raise error(reason=f"the lab was told to fail at '{stage}'")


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
