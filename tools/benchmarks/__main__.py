"""Runs the chosen contenders on the chosen cases, one at a time, and prints the tables."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import EvenkeelError
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.searching import MAX_CLASSIC_SERVERS

from . import tables
from .cases import GENERATED_CASES, Case, GeneratedCase, MixedCase
from .contenders import AT_EQUAL_TIME, FOR_ANY_SIZE, LABELS, SLOW
from .cycle import cycle
from .gathering import gathering
from .kubernetes import kubernetes
from .maintenance import maintenance
from .measuring import Run, Start, bound, measure, survey
from .options import CYCLE, GATHERING, MAINTENANCE, SCALING, parse_options
from .trial import CannotModelError, Settings

SCALING_HOSTS = (120, 1_200)
HUGE_HOSTS = 12_000


def main() -> None:
    options = parse_options()
    settings = Settings(
        workers=options.workers, restart_iterations=options.restart_iterations, cp_sat_seconds=options.cp_sat_seconds
    )
    generated = [
        replace(GENERATED_CASES[name], seed=options.cloud_seed) for name in options.cases if name in GENERATED_CASES
    ]
    cases: list[Case] = [*generated, *options.snapshots]
    # Every case is read first, so that a mistyped path does not fail minutes into the run.
    sections = [comparison(case, survey(case), options, settings) for case in cases]
    if SCALING in options.cases:
        sections.append(scaling(options, settings))
    if GATHERING in options.cases:
        sections += [gathering(), kubernetes()]
    if CYCLE in options.cases:
        sections.append(cycle(options.cloud_seed))
    if MAINTENANCE in options.cases:
        sections.append(maintenance(options.cloud_seed))
    for line in chain([tables.machine()], *sections):
        print(line, flush=True)


def comparison(case: Case, start: Start, options: Namespace, settings: Settings) -> Iterator[str]:
    yield tables.comparison_heading(case.name, start)
    names, runs = [name for name in LABELS if name in options.contenders], dict[str, dict[int, Run]]()
    if isinstance(case, MixedCase):
        names = [name for name in names if name in (FOR_ANY_SIZE if case.is_compared else ("default",))]
        settings = replace(settings, time_limit=case.time_limit)
    elif isinstance(case, GeneratedCase):  # small enough for tabu search, which is the stronger rival
        names = [name for name in names if name != "settling"]
    for name in names:
        if name not in FOR_ANY_SIZE and start.servers > MAX_CLASSIC_SERVERS:
            yield tables.skipped_row(LABELS[name], f"not run on more than {MAX_CLASSIC_SERVERS:,} servers")
            continue
        runs[name] = {}
        try:
            for seed in options.seeds[: options.slow_seeds] if name in SLOW else options.seeds:
                given = replace(settings, seed=seed)
                if name in AT_EQUAL_TIME:
                    given = replace(given, local_search_cpu_seconds=runs["default"][seed].cpu_seconds)
                runs[name][seed] = measure(case, name, given)
        except CannotModelError as error:
            yield tables.skipped_row(LABELS[name], str(error))
        else:
            yield tables.comparison_row(LABELS[name], list(runs[name].values()))
    if isinstance(case, MixedCase) and case.is_compared:
        yield tables.bound_row(bound(case))


def scaling(options: Namespace, settings: Settings) -> Iterator[str]:
    yield tables.scaling_heading()
    smaller = None
    for hosts in (*SCALING_HOSTS, HUGE_HOSTS) if options.huge else SCALING_HOSTS:
        case = GeneratedCase(SCALING, "balance", hosts=hosts, seed=options.cloud_seed)
        run = measure(case, "default", replace(settings, seed=options.seeds[0]))
        yield tables.scaling_row(survey(case), run, smaller)
        smaller = run


if __name__ == "__main__":
    try:
        main()
    except EvenkeelError as error:
        sys.exit(str(error))
