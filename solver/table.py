"""Where each position of a rule set has its place in one flat array.

A position is seen by the side about to throw. Each side's first four cells are its porch, which the other
never enters. The remaining twelve cells are the field. The positions that share a field and both counts of
pieces home make a block, with a row for each porch of the thrower's and a column for each of the other's.
Porches are ordered by how many pieces they hold, so those that a side has enough pieces for come first.
"""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import HOME_SHIFT, STEPS, engine

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float32]

FIELD = 5
"""The first step of the field."""
PORCHES = sorted(range(0, 1 << FIELD, 2), key=int.bit_count)
ROW = np.array([PORCHES.index(bits & ~1) for bits in range(1 << FIELD)])
ROWS = np.array([sum(porch.bit_count() <= spare for porch in PORCHES) for spare in range(9)])
"""By how many pieces are neither in the field nor home, the number of porches that they can make."""


class Layout(NamedTuple):
    digits: Ints
    """By side and by its steps in the field, its share of the field's number: a ternary digit a cell."""
    starts: Ints
    """By the thrower's pieces home, the other's, and the field's number: where the block begins."""
    fields: Ints
    """Two rows: each field as the thrower's steps and the other's, the most advanced first."""
    progress: Ints
    """Each field's sum of steps."""
    spans: dict[tuple[int, int], slice]
    """By pieces home, more first: the blocks of those counts, whichever side has which."""
    size: int

    @classmethod
    def of(cls, rules: RuleSet) -> Self:
        route = engine(rules).route
        routes = [names[FIELD:-1] for names in route.names]
        cells = sorted({*routes[0], *routes[1]})
        masks = np.arange(1 << route.home - FIELD)
        masks_bits = masks[:, None] >> np.arange(route.home - FIELD) & 1
        weights = np.array([[3 ** cells.index(cell) for cell in names] for names in routes])
        digits = np.array([[1], [2]]) * (weights @ masks_bits.T)

        masks = masks[np.bitwise_count(masks) <= rules.pieces]
        taken = np.array([route.my_steps_of(int(mask) << FIELD) >> FIELD for mask in masks])
        fields = masks[np.array(np.nonzero(masks[:, None] & taken == 0))]
        progress = (masks_bits @ np.arange(FIELD, route.home))[fields].sum(axis=0)
        order = np.argsort(-progress, kind="stable")
        fields, progress = fields[:, order], progress[order]

        numbers = digits[0, fields[0]] + digits[1, fields[1]]
        spare = rules.pieces - np.bitwise_count(fields).astype(int)
        starts = np.zeros((rules.pieces + 1, rules.pieces + 1, 3 ** len(cells)), np.int32)
        spans, size = {}, 0
        for more in range(rules.pieces, -1, -1):
            for fewer in range(more, -1, -1):
                first = size
                for homes in sorted({(more, fewer), (fewer, more)}):
                    left = spare - np.array(homes)[:, None]
                    fits = (left >= 0).all(axis=0)
                    sizes = ROWS[left[:, fits]].prod(axis=0)
                    starts[homes][numbers[fits]] = size + sizes.cumsum() - sizes
                    size += int(sizes.sum())
                spans[more, fewer] = slice(first, size)
        return cls(digits, starts, fields << FIELD, progress, spans, size)


class Table:
    """The exact solution of one rule set."""

    def __init__(self, rules: RuleSet, leads: Floats, layout: Layout | None = None) -> None:
        self.rules = rules
        self.leads = leads
        """For each position, the thrower's chance of winning less that of losing."""
        self._layout = layout or Layout.of(rules)
        if len(leads) != self._layout.size:
            raise ValueError(f"this is not the table of {rules.name or rules}: it has another size")

    @classmethod
    def load(cls, rules: RuleSet, path: Path) -> Self:
        return cls(rules, np.load(path, mmap_mode="r"))

    def chances(self, throwers: ArrayLike, others: ArrayLike) -> Floats:
        """For pairs of forces, the chance that the side about to throw wins."""
        mine, theirs = np.asarray(throwers), np.asarray(others)
        digits, starts = self._layout.digits, self._layout.starts
        my_field, their_field = (mine & STEPS) >> FIELD, (theirs & STEPS) >> FIELD
        start = starts[mine >> HOME_SHIFT, theirs >> HOME_SHIFT, digits[0, my_field] + digits[1, their_field]]
        width = ROWS[self.rules.pieces - (theirs >> HOME_SHIFT) - np.bitwise_count(their_field)]
        leads: Floats = self.leads[start + ROW[mine % len(ROW)] * width + ROW[theirs % len(ROW)]]
        return (1 + leads) / np.float32(2)
