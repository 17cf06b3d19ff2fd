"""Compare Evenkeel's filters with Nova's scheduler, and print the counts as Markdown."""

import argparse
import contextlib
import itertools
import sys
from pathlib import Path

from tools.lab import Lab, LabError

from .cautions import is_needless, is_unsafe
from .comparing import POLICIES, Trial, compare
from .tally import report, unexercised


def collect(lab: Lab, first_seed: int, pairs: int) -> list[Trial]:
    trials: list[Trial] = []
    for seed in itertools.count(first_seed):
        found = compare(lab, seed)
        trials += found
        for trial in filter(disagrees, found):
            print(trial, file=sys.stderr)
        print(f"Cloud {seed} brings the pairs to {len(trials) // len(POLICIES)}.", file=sys.stderr)
        if len(trials) >= pairs * len(POLICIES):
            break
    return trials


def disagrees(trial: Trial) -> bool:
    return is_unsafe(trial) or is_needless(trial)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.differential", description=__doc__)
    parser.add_argument("--pairs", type=int, default=1000, help="build clouds until this many (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of the first cloud (default: %(default)s)")
    parser.add_argument("--lab", type=Path, help="the folder of a running lab to empty and use, instead of a new one")
    arguments = parser.parse_args()
    try:
        with contextlib.ExitStack() as stack:
            lab = Lab.attach(arguments.lab) if arguments.lab else Lab.start(Path(".lab-differential"))
            if not arguments.lab:
                stack.callback(lab.stop)
            trials = collect(lab, arguments.seed, arguments.pairs)
    except LabError as error:
        sys.exit(str(error))
    print(report(trials))
    if any(map(disagrees, trials)):
        sys.exit("Evenkeel and Nova disagree on the pairs named above.")
    if missed := unexercised(trials):
        sys.exit(f"Not seen both to accept and to refuse: {', '.join(missed)}. Ask for more --pairs.")


if __name__ == "__main__":
    main()
