import hmac
import random

import pytest

from astragal.rules import dice


@pytest.mark.parametrize("seed_size", [0, 1, 32, 64, 65, 200])
def test_a_draw_is_the_standard_hmac(seed_size):
    rng = random.Random(seed_size)
    for number in (0, 1, 2**40):
        seed, mix = rng.randbytes(seed_size), rng.randbytes(32)
        expected = int.from_bytes(hmac.digest(seed, mix + number.to_bytes(8), "sha256"))
        assert dice.draw(seed, mix, number, 2**256) == expected
        assert dice.draw(seed, mix, number, 6) == expected % 6


@pytest.mark.parametrize("below", [0, -1, 2.0, True])
def test_a_draw_needs_a_positive_whole_bound(below):
    with pytest.raises(ValueError, match="whole number"):
        dice.draw(bytes(32), dice.FIRST_MIX, 0, below)
