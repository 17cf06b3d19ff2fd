"""The end state as a CP-SAT model: a Boolean for each block and host, and every hard rule as a constraint."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.balance import Balance
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.bounds import least_deviation
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.problem import Ints, Problem
from ortools.sat.python.cp_model import CpModel, CpSolver, IntVar, LinearExpr

# These keep the squares within 64 bits.
_MOST_LEVELS = 2_000
_LARGEST_ROOT = 1 << 30
_ROOT_PRECISION = 1_000
_CHORDS = range(-6, 6)
_CAPACITY_ROWS = {"vcpu_balance": 0, "memory_balance": 1}


class PlacementModel:
    """With `even`, equal hosts must share each load as evenly as whole numbers allow, and the model is linear."""

    def __init__(self, problem: Problem, even: bool) -> None:
        self.problem, self.model = problem, CpModel()
        self.is_exact = True  # false once loads are rounded
        self.rounding = 0.0  # the most by which the objective overstates a cost
        open_to = problem.allowed[problem.kind].copy()
        open_to[np.arange(problem.blocks), problem.home] = ~problem.drained[problem.home] | ~problem.movable
        # By host, then by block.
        self.on: list[dict[int, IntVar]] = [
            {block: self.model.new_bool_var("") for block in np.flatnonzero(column).tolist()} for column in open_to.T
        ]
        for block in range(problem.blocks):
            self.model.add_exactly_one(here[block] for here in self.on if block in here)
        self._limit_loads()
        self._keep_rules()
        moved = [1 - self.on[home].get(block, 0) for block, home in enumerate(problem.home.tolist())]
        for spend, budget in zip(problem.spend.tolist(), problem.budget.tolist(), strict=True):
            self.model.add(LinearExpr.weighted_sum(moved, spend) <= budget)
        imbalance = sum(self._evened(each) if even else self._imbalance(each) for each in problem.balances)
        self.model.minimize(LinearExpr.weighted_sum(moved, problem.price.tolist()) + imbalance)

    def hint(self, placement: Ints) -> None:
        for host, here in enumerate(self.on):
            for block, chosen in here.items():
                self.model.add_hint(chosen, placement.item(block) == host)

    def placement(self, solver: CpSolver) -> Ints:
        hosts = {block: host for host, here in enumerate(self.on) for block in here if solver.value(here[block])}
        return np.array([hosts[block] for block in range(self.problem.blocks)], dtype=np.int64)

    def _load(self, host: int, amounts: Ints) -> LinearExpr:
        here = self.on[host]
        return LinearExpr.weighted_sum(list(here.values()), amounts[list(here)].tolist())

    def _limit_loads(self) -> None:
        problem = self.problem
        members, limits = problem.all_quota_rows
        quotas = list(zip(members, limits[:, 0], strict=True))
        for host in (host for host, here in enumerate(self.on) if here):
            for demand, limit in (*zip(problem.demand, problem.capacity[:, host], strict=True), *quotas):
                self.model.add(self._load(host, demand) <= int(limit))

    def _keep_rules(self) -> None:
        edges = self.problem.edges
        pairs = np.column_stack([edges.one, edges.other])
        for clique in covering_cliques(pairs[edges.apart > 0].tolist()):
            for here in self.on:
                self.model.add_at_most_one(here[block] for block in clique if block in here)
        for one, other in pairs[edges.together > 0].tolist():
            for here in self.on:
                self.model.add(here.get(one, 0) == here.get(other, 0))

    def _evened(self, balance: Balance) -> float:
        hosts = np.flatnonzero(balance.scale).tolist()
        lower, spare = divmod(int(balance.load.sum() + balance.base[hosts].sum()) // balance.grain, len(hosts))
        raised = [self.model.new_bool_var("") for _ in hosts]
        self.model.add(sum(raised) == spare)
        for host, step in zip(hosts, raised, strict=True):
            self.model.add(self._load(host, balance.load) + balance.base.item(host) == (lower + step) * balance.grain)
        unit = balance.grain * balance.top_scale
        return balance.cost(spare * (1 - spare / len(hosts)) * unit**2)

    def _imbalance(self, balance: Balance) -> LinearExpr:
        """The cost of the standard deviation, from the count of hosts x the sum of squares - the square of the sum."""
        model, hosts = self.model, np.flatnonzero(balance.scale).tolist()
        count, start = len(hosts), balance.levels(self.problem.home)
        room = self.problem.capacity[_CAPACITY_ROWS[balance.name]]
        highest = max(float(start.max()), float(((room + balance.base) * balance.scale).max()), 1e-9)
        unit = balance.grain * balance.top_scale
        if unit * _MOST_LEVELS < highest:
            unit, self.is_exact = highest / _MOST_LEVELS, False
        span, centre = int(highest / unit * 1.1) + 1, round(start.sum() / count / unit)

        offsets, squares = [], []
        for host in hosts:
            scale = balance.scale.item(host) / unit
            level = self._load(host, np.rint(balance.load * scale).astype(np.int64))
            offsets.append(offset := model.new_int_var(-centre, span, ""))
            model.add(offset == level + round(balance.base.item(host) * scale) - centre)
            squares.append(square := self._squared(offset, span))
            for point in _CHORDS:  # they make the relaxation exact near the mean
                model.add(square >= (2 * point + 1) * offset - point * (point + 1))
        total = model.new_int_var(-count * span, count * span, "")
        model.add(total == sum(offsets))

        precision = max(1, min(_ROOT_PRECISION, _LARGEST_ROOT // (count * span)))
        step, top = unit / (count * precision), count * span * precision
        root = model.new_int_var(int(least_deviation(self.problem, balance) / step) * self.is_exact, top, "")
        spread = model.new_int_var(0, (count * span) ** 2, "")
        model.add(spread == count * sum(squares) - self._squared(total, count * span))
        model.add(self._squared(root, top) >= precision**2 * spread)
        self.rounding += balance.factor * step
        return balance.factor * step * root

    def _squared(self, value: IntVar, most: int) -> IntVar:
        square = self.model.new_int_var(0, most**2, "")
        self.model.add_multiplication_equality(square, [value, value])
        return square


def left_out_of_the_model(problem: Problem) -> list[str]:
    """What the problem has, and `PlacementModel` would ignore."""
    found = {
        "several pools": any(len(np.unique(each.pool[each.scale > 0])) > 1 for each in problem.balances),
        "costs or rules of hosts": problem.sites,
        "costs of pairs": problem.pairing,
        "soft groups": problem.edges.soft.any(),
        "spread rules": problem.spreads,
        "project limits": problem.allowances,
        **{each.name: each.name not in _CAPACITY_ROWS for each in problem.balances},
    }
    return [name for name, is_there in found.items() if is_there]


def covering_cliques(pairs: list[list[int]]) -> Iterator[list[int]]:
    """Maximal sets of blocks that all shun each other, enough to hold every pair. They bind far tighter than pairs."""
    foes: dict[int, set[int]] = defaultdict(set)
    for one, other in pairs:
        foes[one].add(other)
        foes[other].add(one)
    covered: dict[int, set[int]] = defaultdict(set)
    for one, other in pairs:
        if other not in covered[one]:
            clique, common = [one, other], foes[one] & foes[other]
            while common:
                clique.append(max(sorted(common), key=lambda block: len(foes[block])))
                common &= foes[clique[-1]]
            for block in clique:
                covered[block].update(clique)
            yield clique
