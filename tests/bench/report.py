"""The results as Markdown."""

import os
import platform
from pathlib import Path
from statistics import median

import psutil

from tests.bench.systems import COMMON_SLOTS
from tests.bench.targets import verdicts

TITLES = {
    "drain-common": f"Drain/s, {COMMON_SLOTS} slots",
    "drain": "Drain/s, best setting",
    "bulk": "Bulk enqueue/s",
    "enqueue-1": "Enqueue/s, 1 caller",
    "enqueue-64": "Enqueue/s, 64 callers",
    "p50": "Idle start p50, ms",
    "p99": "Idle start p99, ms",
    "idle-cpu": "Idle CPU, % of a core",
    "idle-memory": "Idle memory, MB",
}


def comparison_tables(results, options):
    names = [system.name for system in options.systems]
    return figures_table(results, names), targets_table(results), settings_table(results, names)


def features_table(measured):
    rows = []
    for row, medians in measured:
        value, target, verdict = number(medians[row.figure]) + row.unit, "", ""
        if row.baseline:
            value += (
                f", {row.judged(medians):.2f}x {row.baseline} ({number(medians[row.baseline])})"
            )
        if row.comparison:
            target = f"{row.comparison} {row.bound:g}{'x' if row.baseline else row.unit}"
            verdict = "met" if row.is_met(medians) else "**missed**"
        rows.append([row.title, value, target, verdict])
    return table(["Measure", "Measured", "Target", "Verdict"], rows, text_columns=4)


def render(tables, options, versions):
    sections = (
        *tables,
        f"Medians of {options.repeats}, on {hardware()}.",
        ", ".join(f"{name} {version}" for name, version in versions.items()) + ".",
    )
    return "\n\n".join(filter(None, sections))


def figures_table(results, names):
    rows = []
    for figure, title in TITLES.items():
        values = [results.median(name, figure) for name in names]
        if any(value is not None for value in values):
            rows.append([title, *map(number, values)])
    return table(["Measure", *names], rows, text_columns=1)


def targets_table(results):
    rows = [
        [TITLES[target.figure], str(target), measured, "met" if met else "**missed**"]
        for target, measured, met in verdicts(results)
    ]
    return table(["Measure", "Target", "Measured", "Verdict"], rows, text_columns=4)


def settings_table(results, names):
    rows = [
        [name, str(setting), *(number(summary(rates)) for summary in (median, min, max))]
        for name in names
        for setting, rates in results.by_setting(name, "drain").items()
    ]
    return table(["System", "Setting", "Drain/s", "Lowest", "Highest"], rows, text_columns=2)


def table(header, rows, text_columns):
    if not rows:
        return ""
    rule = ["---" if column < text_columns else "--:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def number(value):
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"


def hardware():
    memory = psutil.virtual_memory().total / 2**30
    # A container may be given fewer cores than its host has.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{cores} cores of {processor()} with {memory:.0f} GiB, {platform.system()}"


def processor():
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()
