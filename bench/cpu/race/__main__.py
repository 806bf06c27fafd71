"""Races Tilewright's CPU kernels against MKL, OpenBLAS, PyTorch and oneDNN."""

import argparse
import os
import re
import secrets
import signal
import sys
from pathlib import Path

from . import report
from .case import SUITES, Case
from .entrants import Venue
from .operands import Arena
from .referee import Referee, Result, WrongResultError
from .suites import cases_for
from .verdicts import verdicts


def parse_options() -> argparse.Namespace:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser("bench/cpu/run", description=__doc__)
    add = parser.add_argument
    add("--suite", nargs="+", choices=SUITES, default=SUITES)
    add("--match", type=re.compile, default="", metavar="REGEX", help="keep names that match")
    add("--case", nargs="+", type=Case.parse, help="race these, such as c:CN:13x13x13:512")
    add("--threads", nargs="+", type=int, choices=range(1, cores + 1), default=[1, cores])
    add("--seed", type=int, default=secrets.randbelow(10**6), help="default: a fresh one")
    add("--isa", choices=("best", "avx2"), default="best", help="hold everyone to AVX2")
    add("--rounds", type=int, default=9, help="samples of each contender (default: 9)")
    add("--csv", type=Path, metavar="FILE")
    add("--plot", type=Path, metavar="FILE.svg")
    add("--build", type=Path, default=Path(__file__).parents[3] / "build", metavar="FOLDER")
    options = parser.parse_args()
    options.case = [
        case
        for case in options.case or cases_for(options.seed)
        if case.suite in options.suite and options.match.search(case.name)
    ]
    if not options.case:
        parser.error("no case matches")
    return options


def processor() -> str:
    info = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)", info, re.MULTILINE))
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def main() -> None:
    options = parse_options()
    peers = Path(os.environ["TILEWRIGHT_PEERS"])
    venue = Venue(options.build.resolve(), peers, options.isa, Arena())
    referee = Referee(venue, sorted(set(options.threads)), options.rounds)
    title = f"Measured on {processor()}, seed {options.seed}"

    print(title, "", report.HEADER, sep="\n")
    results: list[Result] = []
    for case in options.case:
        for result in referee.race(case):
            print(report.line(result), flush=True)
            results.append(result)
    print("", title, "; ".join(referee.versions()), "Means are geometric.", "", sep="\n")
    print(*verdicts(results), sep="\n")

    if options.csv:
        report.write_csv(results, options.csv)
    if options.plot:
        report.write_plot(results, options.plot, title)


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        main()
    except (WrongResultError, ChildProcessError) as error:
        sys.exit(f"error: {error}")
