"""The samples of a run, and their medians."""

from collections import defaultdict
from statistics import median

from tests.bench.systems import COMMON_SLOTS


class Results:
    def __init__(self):
        self._samples = defaultdict(lambda: defaultdict(list))

    def add(self, case, figures):
        for figure, value in figures.items():
            self._samples[case.system.name, figure][case.setting].append(value)

    def by_setting(self, system, figure):
        return self._samples[system, figure]

    def median(self, system, figure):
        """The median at the setting where it is highest, or None if it was not measured.

        "drain-common" is the drain rate among the settings with the common number of slots.
        """
        if figure == "drain-common":
            drains = self.by_setting(system, "drain").items()
            series = [rates for setting, rates in drains if setting.slots == COMMON_SLOTS]
        else:
            series = self.by_setting(system, figure).values()
        return max(map(median, series), default=None)
