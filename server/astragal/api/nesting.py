"""A bound on how deep a request is nested: JSON can be read deeper than it can be written."""

from typing import Any

from astragal.refusal import Refused


def check_nesting(request: dict[str, Any], text: bytes, most: int) -> None:
    # Counting brackets is far cheaper than walking, and nearly always settles it.
    if text.count(b"{") + text.count(b"[") <= most:
        return
    level: list[Any] = [request]
    for _ in range(most):
        inside = (item for box in level for item in (box.values() if type(box) is dict else box))
        level = [item for item in inside if type(item) in (dict, list)]
    if level:
        raise Refused("bad_request", f"the request is nested deeper than {most} levels")
