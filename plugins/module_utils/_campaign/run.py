"""The steps of one run of a campaign. The moves and the operator's tasks come between them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._checking.plan_check import other_cloud
from .._migration.clock import Clock
from .._migration.replanning import policy_after
from .._migration.scheduling.control import check_control, read_command
from .._migration.scheduling.durations import with_durations
from .._migration.settings.windows import Windows
from .._model.errors import CloudError, EvenkeelError, InputError, abridge, counted
from .._model.maintenance import Wave
from .._model.plan import Plan
from .._model.result import Result
from .._model.snapshot import Snapshot
from .._openstack.connection import Cloud
from .._openstack.migrations import NovaCompute
from .._policy.context import Context
from .._policy.host_names import inventory_names
from .._policy.maintenance import WaveRules
from .._report.night import about
from .guests import Guests
from .hosts import Hosts
from .nights import back_in_service, first_wave, rest_of_night
from .record import Record
from .state import RunState, Turn, settings_of

_PLANS_FOR_A_WAVE = 3  # a server can land on a host between the gathering and the disabling
_PAUSE_POLL_SECONDS = 5
_NAMES = 20


class Run:
    def __init__(
        self,
        cloud: Cloud,
        state: RunState,
        gather: Callable[[], Snapshot],
        say: Callable[[str], None],
        clock: Clock,
        while_paused: Callable[[], None] = lambda: None,
    ) -> None:
        self.state, self._settings, self._while_paused = state, state.settings, while_paused
        self._gather, self._say, self._clock, self._compute = gather, say, clock, NovaCompute(cloud)
        self.record = Record(cloud.compute, state.settings.campaign)
        self._hosts = Hosts(cloud, self.record, say, clock)
        self._guests = Guests(cloud, self.record, state.settings.settle_timeout, say, clock)

    def settle(self) -> None:
        """Wait for the moves that a killed run left in flight."""
        self._hosts.occupants(self._hosts.ours(), self._settings.settle_timeout)

    def preview(self, snapshot: Snapshot, inventory: Mapping[str, str | None]) -> list[str]:
        """Plan the night, and change nothing. Returns why the run may not begin."""
        if foreign := next(other_cloud(snapshot, self.state.plan), None):
            raise InputError(f"plan: {foreign.reason}. Choose that cloud, or plan again.")
        counted_done = settings_of(self.state.plan.policy).done if self.state.plan.policy else ()
        if undone := sorted(set(counted_done).difference(self.record.hosts("done"))):
            raise InputError(
                f"plan: it counts {abridge(undone, _NAMES)} as done, but this campaign has no record of that. "
                "Preview again with this campaign's name. To leave hosts out, use maintenance.hosts."
            )
        check_control(snapshot, self._settings.limits)
        self.state = replace(self.state, inventory=inventory_names(snapshot, inventory))
        plan = self._plan(snapshot)
        waiting = Context(snapshot, plan.policy or self.state.policy).to_service | {*self._hosts.unfinished()}
        # What an earlier run left out of service comes back first. The next wave is then refused in the same way.
        must_tidy = self._hosts.unfinished() or self._hosts.ours() or self.record.stopped
        return [*self._unmatched(waiting), *([] if must_tidy else self._blocked())]

    def begin_wave(self) -> Plan:
        """Choose the next wave on fresh facts, and disable its hosts. Returns its moves."""
        self.record.open()
        self._tidy_up()
        self._set_turn(Turn(number=self.state.turn.number + 1))
        for _ in range(_PLANS_FOR_A_WAVE):
            if why := self._why_not_now(0):
                return self._end(why)
            self._hosts.note_put_back()
            snapshot = self._gather()
            if unfinished := self._hosts.unfinished():
                self._take(Wave(hosts=tuple(unfinished), moves=0), snapshot)
                self._say(f"Wave {self.state.turn.number}: going on with {abridge(unfinished, _NAMES)}.")
                return Plan(moves=())
            plan = self._plan(snapshot)
            wave = plan.waves[0] if plan.waves else Wave(hosts=(), moves=len(plan.moves))
            if refusals := [*self._unmatched(wave.hosts), *self._blocked()]:
                self._release()
                raise EvenkeelError(" ".join(refusals))
            if not (wave.hosts or wave.moves):
                return self._end("finished")
            if why := self._why_not_now((wave.move_seconds or 0) + self._service_seconds * bool(wave.hosts)):
                return self._end(why)
            self._clock.sleep(0)  # ends a job that was cancelled while it planned
            self._release(but=wave.hosts)
            self._hosts.disable(wave.hosts)
            known = {(server.host, server.id) for server in snapshot.servers}
            present = self._hosts.occupants(wave.hosts, self._settings.settle_timeout)
            if all((each.host, each.server_id) in known for each in present):
                break
        self._take(wave, snapshot)
        what = abridge(wave.hosts, _NAMES) or "evening the cloud out"
        later = f" Then {counted(len(plan.waves) - 1, 'more wave')}." if len(plan.waves) > 1 else ""
        self._say(f"Wave {self.state.turn.number}: {what}, with {counted(wave.moves, 'move')}.{later}")
        return first_wave(plan, back_in_service(snapshot, wave.hosts, ()))

    def clear_wave(self, result: Result | None) -> list[str]:
        """Verify on fresh facts, and stop the servers that stay. Returns the hosts for the operator's tasks."""
        turn, seconds, unfinished = self.state.turn, self._settings.settle_timeout, self._hosts.unfinished()
        self.state = replace(self.state, moves=(*self.state.moves, *(result.moves if result else ())))
        if result and result.stopped_by in ("window", "operator", "cancelled"):
            self._end(result.stopped_by)
        elif not turn.hosts:
            self._end("finished" if not result or result.status == "complete" else "moves_left")
        elif why := self._why_not_now(self._service_seconds):
            self._end(why)
        if self.state.ended_by:
            return []
        faults = self._hosts.objections(turn.hosts, seconds, turn.may_stay, turn.stop)
        ready = [host for host in turn.hosts if host not in faults]
        if stop := [each for each in turn.stop if (state := self._compute.server(each)) and state.host in ready]:
            self._guests.stop(stop)
            faults |= self._hosts.objections(ready, seconds, turn.may_stay)
        self._set_turn(replace(turn, hosts=tuple(host for host in turn.hosts if host not in faults)))
        if faults:
            self._set_back(faults, unfinished)
        self.record.note_hosts(set(self.state.turn.hosts).intersection(self.record.hosts("put_back")), "serviced")
        hosts = [host for host in self.state.turn.hosts if host not in self.record.hosts("serviced")]
        self.record.note_hosts(hosts, "begun")
        if self.state.turn.hosts:
            self._say(f"Empty and disabled: {abridge(self.state.turn.hosts, _NAMES)}.")
        return [self.state.inventory[host] for host in hosts]

    def await_wave(self, passed: Collection[str]) -> list[str]:
        """`passed` has the inventory hosts whose tasks ended well. Returns the hosts for the operator's check."""
        turn, settings = self.state.turn, self._settings
        self.record.note_hosts((host for host in turn.hosts if self.state.inventory[host] in passed), "serviced")
        serviced = [host for host in turn.hosts if host in self.record.hosts("serviced")]
        up = self._hosts.wait_until_up(serviced, settings.up_timeout, settings.new_report)
        faults = {host: "your tasks failed, or could not reach it" for host in turn.hosts if host not in serviced}
        late = f"its compute service is not up after {settings.up_timeout} s"
        faults |= {host: late for host in serviced if host not in up}
        faults |= self._hosts.objections(up, 0, turn.may_stay)
        self._set_turn(replace(turn, faults=faults))
        return [self.state.inventory[host] for host in turn.hosts if host not in faults]

    def end_wave(self, passed: Collection[str]) -> None:
        """`passed` has the inventory hosts whose check ended well. They go back to service even if others failed."""
        turn = self.state.turn
        unchecked = (host for host in turn.hosts if self.state.inventory[host] not in passed)
        faults = dict.fromkeys(unchecked, "your check failed, or could not reach it") | dict(turn.faults)
        if done := [host for host in turn.hosts if host not in faults]:
            self.record.note_hosts(done, "done")
            self.state = replace(self.state, setbacks=0)
            self._guests.start(but_not_on=self._hosts.unfinished())
            self._hosts.enable(done)
            self._say(f"Done: {abridge(done, _NAMES)}. The campaign has done {len(self.record.hosts('done'))} in all.")
        if faults:
            stopped = f" These servers stay stopped: {abridge(self.record.stopped)}." if self.record.stopped else ""
            raise CloudError(
                f"The campaign stops, and leaves these hosts out of service. {_listed(faults)}{stopped} "
                "Fix the cause, and run the campaign again."
            )

    def outcome(self) -> dict[str, Any]:
        state, done, skipped = self.state, self.record.hosts("done"), self._left_out()
        return {
            "status": "complete" if state.ended_by == "finished" and not skipped else "partial",
            "ended_by": state.ended_by,
            "done": done,
            "waiting": [host for wave in state.plan.waves for host in wave.hosts if host not in done],
            "skipped_hosts": skipped,
            "out_of_service": sorted({*self._hosts.ours(), *self._hosts.unfinished()}),
            "completed_moves": sum(move.outcome == "completed" for move in state.moves),
            "failed_moves": sum(move.outcome == "failed" for move in state.moves),
        }

    @property
    def _service_seconds(self) -> int:
        return 60 * settings_of(self.state.policy).service_minutes

    def _set_turn(self, turn: Turn) -> None:
        self.state = replace(self.state, turn=turn)

    def _plan(self, snapshot: Snapshot) -> Plan:
        state, ours, unfinished = self.state, self._hosts.ours(), self._hosts.unfinished()
        snapshot, done = back_in_service(snapshot, ours, unfinished), self.record.hosts("done")
        retries = max(0, self._settings.max_setbacks - 1)  # so that a server is given up before the run is
        policy = policy_after(state.moves, state.policy, snapshot, retries) if state.moves else state.policy
        out = unfinished or [host for host in ours if host not in done]
        earlier = state.plan if state.plan.waves else None
        plan = rest_of_night(snapshot, policy, earlier, done, out, self._settings.effort, self._say)
        plan = with_durations(plan, snapshot, self._settings.limits, self._compute.history())
        self.state = replace(state, plan=plan)
        return plan

    def _take(self, wave: Wave, snapshot: Snapshot) -> None:
        rules = WaveRules(Context(snapshot, self.state.policy, clusters=self.state.plan.kubernetes))
        stopped = (each.id for each in snapshot.servers if each.host in wave.hosts and rules.stays_stopped(each))
        may_stay = tuple({*wave.stop, *stopped, *self.record.stopped})
        self._set_turn(replace(self.state.turn, hosts=wave.hosts, moves=wave.moves, stop=wave.stop, may_stay=may_stay))

    def _tidy_up(self) -> None:
        """Finish what a killed run left between recording a host as done and enabling it."""
        returning = [host for host in self._hosts.ours() if host in self.record.hosts("done")]
        up = self._hosts.wait_until_up(returning, self._settings.up_timeout, self._settings.new_report)
        if late := [host for host in returning if host not in up]:
            raise CloudError(f"The compute service is not up on {abridge(late)}. Fix it, and run the campaign again.")
        self._guests.start(but_not_on=self._hosts.unfinished())
        self._hosts.enable(returning)

    def _release(self, but: Collection[str] = ()) -> None:
        """Put back in service the hosts that were disabled for a wave, and on which no task has begun."""
        kept = {*but, *self._hosts.unfinished()}
        self._guests.start(but_not_on=kept)
        self._hosts.enable([host for host in self._hosts.ours() if host not in kept])

    def _end(self, why: str) -> Plan:
        self._release()
        self.state = replace(self.state, turn=Turn(number=self.state.turn.number), ended_by=why)
        return Plan(moves=())

    def _set_back(self, faults: Mapping[str, str], unfinished: Collection[str]) -> None:
        self.state = replace(self.state, setbacks=self.state.setbacks + 1)
        if self.state.setbacks > self._settings.max_setbacks or not faults.keys().isdisjoint(unfinished):
            self._release()
            raise CloudError(f"The campaign stops, since it may not take these hosts down. {_listed(faults)}")
        self._release(but=self.state.turn.hosts)
        self._say(f"Left for a later wave. {_listed(faults)}")

    def _why_not_now(self, seconds: float) -> str | None:
        """Waits while the operator pauses the run."""
        limits, told = self._settings.limits, False
        while (command := read_command(self._compute, limits)).action == "pause":
            if not told:
                self._say(f"Paused: {command.source}.")
            told = True
            self._clock.sleep(_PAUSE_POLL_SECONDS)
            self._while_paused()
        if command.action == "stop":
            return "operator"
        left = Windows(limits.windows, limits.time_zone).seconds_left(self._clock.now())
        if left and left < seconds:
            self._say(f"The window closes in {about(left)}, and the wave needs {about(seconds)}.")
        return "window" if not left or left < seconds else None

    def _unmatched(self, hosts: Collection[str]) -> Sequence[str]:
        if not (missing := sorted(set(hosts) - self.state.inventory.keys())):
            return []
        return [
            f"No single inventory host matches Nova's {abridge(missing, _NAMES)}. Give the inventory with -i, and "
            "set maintenance_nova_host on each host that has another name there."
        ]

    def _left_out(self) -> dict[str, str]:
        """Why, by host. The planner knows of a server that this run has given up only as an excluded one."""
        failures = {
            move.server_id: f"{move.source} cannot be emptied. The moves of {move.server_name} failed: {move.reason}."
            for move in self.state.moves
            if move.outcome == "failed"
        }
        entries = (each for each in self.state.plan.unresolved if each.code == "maintenance")
        return {each.host: failures.get(each.server_id or "", each.reason) for each in entries if each.host}

    def _blocked(self) -> Sequence[str]:
        reasons = self._left_out().values()
        if not reasons or self._settings.when_blocked == "skip":
            return []
        return [f"{abridge(reasons, separator=' ')} To go on without such hosts, set maintenance_when_blocked=skip."]


def _listed(faults: Mapping[str, str]) -> str:
    return " ".join(f"{host}: {why}." for host, why in sorted(faults.items()))
