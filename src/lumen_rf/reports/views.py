"""Ways of counting: each class by itself, or with the simulated aircraft that share a link as one."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from lumen_rf.data.cache import Cached
from lumen_rf.data.entry import BACKGROUND
from lumen_rf.model.card import Card
from lumen_rf.reports.judging import Judged
from lumen_rf.sim.profiles import link_of, wifi_only
from lumen_rf.sim.settings import split
from lumen_rf.sources.opening import scheme_of


@dataclass(frozen=True)
class View:
    """Which recordings' labels count, and under which names."""

    labels: Collection[str]
    trained: Collection[str]
    """The model's classes, under the view's names."""
    names: dict[str, str]

    def bursts(self, table: Judged) -> tuple[Judged, Judged]:
        """The rows that hold a burst: of trained classes, and of strangers."""
        rows = table.where(table.holds_burst & np.isin(table.truth, list(self.labels))).renamed(self.names)
        trained = np.isin(rows.truth, list(self.trained))
        return rows.where(trained), rows.where(~trained)


def views_of(card: Card, recordings: Sequence[Cached]) -> dict[str, View]:
    """`by_class`, and the others where they differ from it. Only the simulator knows who uses which link."""
    trained = [label for label in card.labels if label != BACKGROUND]
    labels = {each.entry.label for each in recordings} - {BACKGROUND}
    simulated = {*card.simulated, *(each.entry.label for each in recordings if each.simulated)}
    simulated -= {BACKGROUND, *(each.entry.label for each in recordings if not each.simulated)}
    scenes = (each.entry.location for each in recordings if scheme_of(each.entry.location) == "sim")
    profiles = next(filter(None, (split(scene)[1].get("profiles") for scene in scenes)), None)
    users = defaultdict(list)
    for label in sorted(simulated):
        users[link_of(label, profiles)].append(label)
    names = {label: " + ".join(group) for group in users.values() if len(group) > 1 for label in group}
    wifi = {label for label in labels & simulated if wifi_only(label, profiles)}
    views = {"by_class": View(labels, trained, {})}
    if wifi:
        views["by_class_without_wifi_only"] = View(labels - wifi, trained, {})
    if names:
        views["by_link"] = View(labels - wifi, {names.get(label, label) for label in trained}, names)
    if wifi:
        views["wifi_only"] = View(wifi, trained, {})
    return views
