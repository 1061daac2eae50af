"""The numbers and names that a scoreboard takes."""

from fractions import Fraction
from typing import Annotated

from msgspec import Meta

from astragal.game import Illegal

LARGEST = 2**53 - 1
"""Past it, a JSON number in a browser no longer tells one whole number from the next."""

Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
Amount = Annotated[float, Meta(ge=0, le=LARGEST)]
Name = Annotated[str, Meta(max_length=32)]


def plain(number: float) -> float:
    """20 for 20.0: JSON has one kind of number, and whole scores should stay whole."""
    return int(number) if number == int(number) else number


def require_exact_sum(score: float, term: float) -> None:
    """Refuse a change whose result every client could not read as it is."""
    exact = Fraction(str(score)) + Fraction(str(term))
    if abs(exact) > LARGEST:
        raise Illegal(f"the score would pass ±{LARGEST}, beyond which JSON is not exact", "too_large")
    if Fraction(str(float(exact))) != exact:
        raise Illegal(
            f"changing the score {score} by {term} needs more digits than JSON carries exactly", "inexact"
        )


def total(values: list[float]) -> float:
    """Added as they are written, so that 0.1 and 0.2 are 0.3."""
    exact = sum(Fraction(str(value)) for value in values)
    if exact > LARGEST:
        raise Illegal(f"the values add up to over {LARGEST}, beyond which JSON is not exact", "too_large")
    return plain(float(exact))
