"""The command line."""

import argparse

from tests.bench.features import FEATURES
from tests.bench.plan import MEASURES
from tests.bench.systems import SYSTEMS


def parse_options():
    parser = argparse.ArgumentParser(
        prog="python -m tests.bench",
        description="Measure TaskFlow beside its peers. Lists are comma-separated.",
        epilog="To tune: --systems taskflow --measures drain --slots 100 --repeats 1",
    )
    for flag, choices in (("--systems", SYSTEMS), ("--measures", MEASURES)):
        names = ",".join(choices)
        parser.add_argument(flag, type=list_of(one_of(choices)), default=names, help=names)
    parser.add_argument(
        "--features",
        type=lambda text: list_of(one_of(FEATURES))(",".join(FEATURES) if text == "all" else text),
        help=f"measure these instead: all, or {','.join(FEATURES)}",
    )
    parser.add_argument(
        "--slots", type=list_of(positive), help="worker sizes to drain at (each system's own)"
    )
    parser.add_argument("--backlog", type=positive, help="jobs in a drain (each system's own)")
    parser.add_argument("--repeats", type=positive, default=3, help="trials per figure (3)")
    return parser.parse_args()


def list_of(parse):
    return lambda text: [parse(item) for item in dict.fromkeys(text.lower().split(","))]


def one_of(choices):
    def parse(name):
        if name not in choices:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(choices)}")
        return choices[name]

    return parse


def positive(text):
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)
