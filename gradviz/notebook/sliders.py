"""A slider for one entry of a variable, and a field that chooses the entry."""

import math
from collections.abc import Callable
from typing import Any

import ipywidgets
import numpy as np

from gradviz.notebook.canvas import row
from gradviz.notebook.landscape import Entry, Range, Values, range_around

_LABEL = {"description_width": "initial"}


class Control:
    """`on_move(control, value)` hears of the user's moves, with None when the entry changed."""

    def __init__(
        self,
        entry: Entry,
        values: Values,
        span: Range | None,
        can_choose: bool,
        on_move: Callable[["Control", float | None], None],
    ) -> None:
        self.entry, self._on_move, self._is_quiet = entry, on_move, False
        largest = float(np.abs(values[np.isfinite(values)]).max(initial=0))
        self._first_span = self.span = span or range_around(largest)
        self.slider = ipywidgets.FloatSlider(readout_format=".3g", style=_LABEL)
        self.slider.observe(self._slid, "value")
        self.choosers = [
            ipywidgets.BoundedIntText(0, max=size - 1, layout={"width": "4.5em"})
            for size in values.shape * can_choose
        ]
        for chooser in self.choosers:
            chooser.observe(self._chosen, "value")
        label = [ipywidgets.Label("entry")] if self.choosers else []
        self.widget = row(self.slider, *label, *self.choosers)
        self.show(values)

    def _slid(self, change: Any) -> None:
        if not self._is_quiet:
            self._on_move(self, change.new)

    def _chosen(self, _change: Any) -> None:
        self.entry = self.entry._replace(position=tuple(each.value for each in self.choosers))
        self._on_move(self, None)

    def reset(self) -> None:
        self.span = self._first_span

    def show(self, values: Values) -> None:
        """Put the slider on the entry's value. Its range widens if that lies outside."""
        value, (low, high) = float(values[self.entry.position]), self.span
        value = value if math.isfinite(value) else low
        if not low <= value <= high:
            wider = range_around(value)
            self.span = low, high = min(low, wider[0]), max(high, wider[1])
        self._is_quiet = True
        try:
            with self.slider.hold_sync(), self.slider.hold_trait_notifications():
                self.slider.min, self.slider.max, self.slider.value = low, high, value
                self.slider.step = 10.0 ** math.floor(math.log10((high - low) / 100))
                self.slider.description = str(self.entry)
        finally:
            self._is_quiet = False
