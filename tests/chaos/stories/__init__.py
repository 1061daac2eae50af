"""What goes on beside the tables, under the same faults.

A story has a `name` and a `summary()`. It `play`s until the run winds down, and then has an `audit`, which
is given every room. That gathers what the server says, and leaves the judging to its module's pure `check`.
"""

from tests.chaos.stories.archive import Archive
from tests.chaos.stories.creating import Creating
from tests.chaos.stories.erasure import Erasure
from tests.chaos.stories.events import Events
from tests.chaos.stories.gear import Gear
from tests.chaos.stories.raids import Raids
from tests.chaos.stories.ratings import Ratings
from tests.chaos.stories.tournaments import Tournaments

STORIES = (Raids, Creating, Archive, Events, Erasure, Ratings, Gear, Tournaments)
