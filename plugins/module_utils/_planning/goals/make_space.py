"""The goal `make_space`. Any goal makes the room that the key make_space asks for; this one wants nothing else."""

from __future__ import annotations

from ..._model.plan import Plan
from ..._policy.context import Refusal
from .goal import Goal


class MakeSpace(Goal):
    def why_met(self, plan: Plan) -> Refusal | None:
        if self.balancer.only_repairs:
            return Refusal("enough_space", "the room that make_space asks for is there")
        return super().why_met(plan)
