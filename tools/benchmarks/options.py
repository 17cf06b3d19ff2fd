"""The command line."""

import argparse
import math
from importlib.util import find_spec

from .cases import GENERATED_CASES, FileCase
from .contenders import AT_EQUAL_TIME, LABELS
from .trial import Settings

SCALING = "scaling"
GATHERING = "gathering"
CYCLE = "cycle"
MAINTENANCE = "maintenance"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m tools.benchmarks", description="See docs/development/benchmarks.md."
    )
    cases, defaults, add = [*GENERATED_CASES, SCALING, GATHERING, CYCLE, MAINTENANCE], Settings(), parser.add_argument
    add("snapshots", nargs="*", type=FileCase.from_argument, metavar="SNAPSHOT[=POLICY]", help="further cases")
    add("--cases", type=_names, default=cases, help=f"some of {','.join(cases)}; or none")
    add("--contenders", type=_names, default=list(LABELS), help=f"some of {','.join(LABELS)}")
    add("--seeds", type=_seeds, default=[1, 2, 3, 4, 5], help="of the searches, such as 1,2,3")
    add("--slow-seeds", type=_count, default=1, help="how many of the seeds classic and CP-SAT run")
    add("--cloud-seed", type=int, default=1, help="of the generated clouds")
    add("--cp-sat-seconds", type=_seconds, default=defaults.cp_sat_seconds, help="its limit in wall-clock time")
    add("--restart-iterations", type=_count, default=defaults.restart_iterations, help="the length of each restart")
    add("--workers", type=_count, default=defaults.workers, help="processes for Evenkeel on a large cloud")
    add("--huge", action="store_true", help="scale up to 12,000 hosts")
    options = parser.parse_intermixed_args()

    for chosen, known in ((options.cases, cases), (options.contenders, LABELS)):
        if unknown := [name for name in chosen if name not in known]:
            parser.error(f"{unknown[0]!r} is not one of {', '.join(known)}")
    if "default" not in options.contenders and any(name in options.contenders for name in AT_EQUAL_TIME):
        parser.error("local search is given the time that default takes, so add default to --contenders")
    if "cp-sat" in options.contenders and find_spec("ortools") is None:
        parser.error("ortools is not installed. Run make bench, or leave cp-sat out of --contenders")
    return options


def _names(text: str) -> list[str]:
    return [] if text == "none" else text.split(",")


def _seeds(text: str) -> list[int]:
    if not all(each.isdecimal() for each in text.split(",")):
        raise argparse.ArgumentTypeError("expected whole numbers such as 1,2,3")
    return [int(each) for each in text.split(",")]


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("expected a whole number from 1 up")
    return int(text)


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("expected a number above 0")
    return float(text)
