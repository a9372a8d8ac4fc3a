"""Benchmarks of single features, a module each.

A module has `measure(trials)`, which returns figures by name, and `ROWS`, which judge them. What
a row compares is measured in the same call.
"""

import importlib
import pkgutil

FEATURES = {
    module.name: importlib.import_module(f"{__name__}.{module.name}")
    for module in pkgutil.iter_modules(__path__)
}
