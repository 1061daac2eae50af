"""The compiled heart of the solver: one step of value iteration, a block of the table at a time."""

from typing import Any, NamedTuple, Self

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import engine
from solver.table import FIELD, PORCHES, ROW, ROWS, Floats, Ints

LANES = len(PORCHES)
"""A row is always read as this many numbers. What lies past its end is never used."""
_COUNT = np.bitwise_count(np.arange(1 << 12)).astype(np.int8)


class Moves(NamedTuple):
    """The rules, as arrays."""

    pieces: int
    home: int
    chances: Floats
    """By roll."""
    facing: Ints
    rosette: Ints
    safe: Ints
    rows: Ints
    """By roll and step, pairs: a row that allows the move, and the row that it leads to."""
    counts: Ints
    """By roll, step and pieces to spare, how many of those pairs apply."""

    @classmethod
    def of(cls, rules: RuleSet) -> Self:
        route = engine(rules).route
        rows = np.zeros((5, route.home, LANES, 2), np.uint8)
        counts = np.zeros((5, route.home, len(ROWS)), np.uint8)
        for roll in range(1, 5):
            for step in range(route.home - roll + 1):
                leaves, enters = (1 << at if 0 < at < FIELD else 0 for at in (step, step + roll))
                porches = [porch for porch in PORCHES if porch & (leaves | enters) == leaves]
                for pair, porch in enumerate(porches):
                    rows[roll, step, pair] = ROW[porch], ROW[porch - leaves + enters]
                    counts[roll, step, porch.bit_count() + (step == 0) :] += 1
        chances = np.array(rules.ways, np.float32) / np.float32(sum(rules.ways))
        rosette = np.array(route.rosette, np.uint8)
        safe = rosette * rules.safe_rosettes
        return cls(rules.pieces, route.home, chances, np.array(route.facing), rosette, safe, rows, counts)


@intrinsic  # type: ignore[untyped-decorator]
def _raise_row(_: Any, best: Any, at: Any, leads: Any, start: Any) -> Any:
    """`best[at:][:LANES]` becomes the greater of itself and `leads[start:][:LANES]`.

    Numba makes no vector instructions of so short a loop, and they are most of the solver's speed.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        pointers = []
        for i in (0, 2):
            data = context.make_array(signature.args[i])(context, builder, arguments[i]).data
            pointers.append(builder.bitcast(builder.gep(data, [arguments[i + 1]]), vector.as_pointer()))
        rows = [builder.load(pointer, align=4, typ=vector) for pointer in pointers]
        kind = ir.FunctionType(vector, [vector, vector])
        maximum = cgutils.get_or_insert_function(builder.module, kind, f"llvm.maxnum.v{LANES}f32")
        builder.store(builder.call(maximum, rows, fastmath=("nnan",)), pointers[0], align=4)

    return types.void(best, types.intp, leads, types.intp), emit


@njit(nogil=True, cache=True)  # type: ignore[untyped-decorator]
def sweep(leads: Floats, starts: Ints, digits: Ints, moves: Moves, blocks: Ints) -> float:
    """Update each of `blocks` in place, and return the sum of the squared changes.

    A block is given as the thrower's pieces home, the other's, and then their steps in the field. `leads` has
    two halves, both from one side's view: for when it is to throw, and for when the other is.
    """
    pieces, home, chances, facing, rosette, safe, rows, counts = moves
    waiting, index = len(leads) // 2, np.uintp  # An unsigned index needs no test for its sign.
    best = np.empty(LANES * LANES, np.float32)
    mean = np.empty(LANES * LANES, np.float32)
    change = 0.0
    for block in range(len(blocks)):
        my_home, their_home = blocks[block, 0], blocks[block, 1]
        mine, theirs = blocks[block, 2], blocks[block, 3]
        my_spare = pieces - my_home - _COUNT[mine >> FIELD]
        their_spare = pieces - their_home - _COUNT[theirs >> FIELD]
        height, width = ROWS[my_spare], ROWS[their_spare]
        here = starts[my_home, their_home, digits[0, mine >> FIELD] + digits[1, theirs >> FIELD]]
        for i in range(height * LANES):
            mean[i], best[i] = 0, -np.inf

        for roll in range(5):
            chance = chances[roll]
            if not chance:
                continue
            steps = (mine | (1 << FIELD) - 1) & ~(mine >> roll) & (2 << home - roll) - 1 if roll else 0
            while steps:
                step = trailing_zeros(steps)
                steps, to = steps & steps - 1, step + roll
                taken = theirs & facing[index(to)]
                if taken and safe[index(to)]:
                    continue
                moved = (mine & ~(1 << step) | 1 << to) & ~(1 << home)
                number = digits[0, index(moved >> FIELD)] + digits[1, index(theirs - taken >> FIELD)]
                there = starts[index(my_home + (to == home)), index(their_home), index(number)]
                there += 0 if rosette[index(to)] else waiting
                stride = ROWS[index(their_spare + (taken > 0))]
                for pair in range(counts[roll, index(step), index(my_spare)]):
                    row, next_row = rows[roll, index(step), pair, 0], rows[roll, index(step), pair, 1]
                    _raise_row(best, row * LANES, leads, there + next_row * stride)
            for row in range(height):
                if best[row * LANES] == -np.inf:
                    _raise_row(best, row * LANES, leads, waiting + here + row * width)
            for i in range(height * LANES):
                mean[i] += chance * best[i]
                best[i] = -np.inf

        mirror = waiting + starts[their_home, my_home, digits[0, theirs >> FIELD] + digits[1, mine >> FIELD]]
        for row in range(height):
            squares = np.float32(0)
            for column in range(width):
                lead, at = mean[row * LANES + column], index(here + row * width + column)
                squares += (lead - leads[at]) ** 2
                leads[at] = lead
                leads[index(mirror + column * height + row)] = -lead
            change += float(squares)
    return change
