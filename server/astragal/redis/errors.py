"""What can go wrong between a node and its Redis."""

from astragal.refusal import Fault, Refused


class Unavailable(Refused):
    """Redis did not confirm in time. A write may still have happened."""

    def __init__(self, why: str) -> None:
        super().__init__("unavailable", f"{why}; send the same request again")


class Scattered(Unavailable):
    """An operation touched several shards, and Redis has just turned out to keep them apart."""

    def __init__(self) -> None:
        super().__init__("Redis has been split into shards")


class Damaged(Fault):
    """Redis holds something other than what Astragal stored there. Nothing was written."""

    def __init__(self, why: str) -> None:
        super().__init__(f"the stored data is damaged: {why}")
