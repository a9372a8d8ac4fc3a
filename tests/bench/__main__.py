"""Run the benchmark: progress goes to stderr, the report to stdout."""

import platform
import signal
import sys
import tempfile
from pathlib import Path
from statistics import median

from taskflow.domain.errors import StartupError
from taskflow.infrastructure.embedded.servers import EmbeddedServers
from tests.bench import report
from tests.bench.options import parse_options
from tests.bench.plan import plan
from tests.bench.processes import BenchError
from tests.bench.results import Results
from tests.bench.stores import Database, Stores
from tests.bench.trial import Trials


def main(options):
    versions = {"Python": platform.python_version()}
    for system in [] if options.features else options.systems:
        system.environment.ensure()
        versions[system.name] = system.environment.version(system.package)

    # Not /tmp, which is often held in memory, where fsync costs nothing.
    with (
        tempfile.TemporaryDirectory(prefix="taskflow-bench-", dir="/var/tmp") as home,
        EmbeddedServers(Path(home), report=lambda line: progress(line + "\n")) as servers,
        Database(servers.postgres.url) as admin,
    ):
        stores = Stores(servers, admin)
        versions |= stores.versions()
        trials = Trials(stores, Path(home))
        if options.features:
            tables = [report.features_table(run_features(options, trials))]
        else:
            tables = report.comparison_tables(run_cases(plan(options), trials), options)
    print(report.render(tables, options, versions))


def run_features(options, trials):
    """Yield each row with the medians of its feature."""
    for feature in options.features:
        samples = []
        for _ in range(options.repeats):
            progress(f"{feature.__name__.rpartition('.')[2]}: ")
            samples.append(feature.measure(trials))
            show(samples[-1])
        medians = {name: median(sample[name] for sample in samples) for name in samples[0]}
        yield from ((row, medians) for row in feature.ROWS)


def run_cases(cases, trials):
    results = Results()
    for position, case in enumerate(cases, 1):
        setting = f" ({case.setting})" if case.setting else ""
        progress(f"[{position}/{len(cases)}] {case.system.name}{setting}: ")
        with trials.begin(case.system) as trial:
            figures = case.measure(trial)
        results.add(case, figures)
        show(figures)
    return results


def show(figures):
    progress(", ".join(f"{name} {report.number(figures[name])}" for name in figures) + "\n")


def progress(text):
    print(text, end="", file=sys.stderr, flush=True)


if __name__ == "__main__":
    # Unwind as on Ctrl-C, so that the servers and workers are stopped.
    for stop_signal in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop_signal, signal.default_int_handler)
    try:
        main(parse_options())
    except (BenchError, StartupError) as error:
        sys.exit(f"failed: {error}")
    except KeyboardInterrupt:
        sys.exit("interrupted")
