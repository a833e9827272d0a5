"""A memory profile as a live chart."""

from probar_tui.core.units import format_size
from probar_tui.diagnosis.memory import Profile
from probar_tui.tui.widgets.chart import Chart
from probar_tui.tui.widgets.notes import entitle

_MB = 1024 * 1024


class MemoryChart(Chart, can_focus=True):
    """Draws the size of a page's memories over time."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: object = None

    def pull(self, profile: Profile) -> None:
        now_s = profile.elapsed_ms / 1000
        if self._shown == (shown := (profile, profile.version, int(now_s))):
            return
        self._shown, memory = shown, profile.summary()
        if memory is None:
            self.show({}, 1)
            entitle(self, "Memory, MB", "none seen yet")
            return
        ends_s = [*(sample.at_ms / 1000 for sample in list(profile.samples)[1:]), now_s]
        held = [
            (at_s, sample)
            for sample, end_s in zip(profile.samples, ends_s, strict=True)
            for at_s in (sample.at_ms / 1000, end_s)
        ]
        series = {"magenta": [(at_s, sample.size_bytes / _MB) for at_s, sample in held]}
        series["cyan"] = [(at_s, sample.used_bytes / _MB) for at_s, sample in held if sample.used_bytes is not None]
        if memory.threshold_bytes:
            series["red"] = [(at_s, memory.threshold_bytes / _MB) for at_s in (0, now_s)]
        self.show(series, max(now_s, 10))
        facts = [format_size(memory.current_bytes), f"peak {format_size(memory.peak_bytes)}"]
        if memory.in_use_bytes is not None:
            facts.append(f"{format_size(memory.in_use_bytes)} in use")
        entitle(
            self,
            "Memory, MB" + (" ✗ over" if memory.alert else "") + (" ⚠ leak?" if memory.leak else ""),
            " · ".join(facts),
        )
