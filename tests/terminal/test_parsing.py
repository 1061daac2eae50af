"""Typed words become actions and options, by the schemas that the server really gives."""

import pytest

from astragal_client import Client
from astragal_terminal import ur
from astragal_terminal.parsing import Actions, InputError, parse_options


@pytest.fixture
async def games(server):
    async with Client(server.url) as client:
        return await client.games()


@pytest.mark.parametrize(
    ("game", "line", "action"),
    [
        ("scoreboard", "subtract 60", {"type": "subtract", "values": [60]}),
        ("scoreboard", "ADD  +20, 1.5 05 seat=1", {"type": "add", "values": [20, 1.5, 5], "seat": 1}),
        ("scoreboard", "step", {"type": "step"}),
        ("scoreboard", "step 3 1", {"type": "step", "times": 3, "seat": 1}),
        ("scoreboard", "rename Ada O'Neil 2", {"type": "rename", "name": "Ada O'Neil 2"}),
        ("scoreboard", 'rename seat=1 "a  seat=b"', {"type": "rename", "name": "a  seat=b", "seat": 1}),
        ("scoreboard", 'chat  "so"  text=1 ', {"type": "chat", "text": '"so"  text=1 '}),
        ("scoreboard", '{"type": "undo"}', {"type": "undo"}),
        ("ur", "buy torch", {"type": "buy", "kind": "torch"}),
        ("ur", "hold none", {"type": "hold", "item": None}),
        ("ur", "run torch ON", {"type": "run", "charge": "torch", "on": True}),
        ("ur", "answer-takeback no", {"type": "answer_takeback", "accept": False}),
        ("ur", "move hand", {"type": "move", "from": "hand"}),
    ],
)
def test_an_action_is_typed_by_name(games, game, line, action):
    assert Actions(games[game]["actions"]).parse(line) == action


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("jump", "no command 'jump'"),
        ("subtract", r"values is missing. Type: subtract VALUES... \[seat=SEAT\]"),
        ("subtract sixty", "values must be .*number, not 'sixty'"),
        ("subtract nan", "not 'nan'"),
        ("add 1,5", "ambiguous"),
        ("finish lowest now", "'now' is one word too many"),
        ("{oops", "must be a JSON object"),
    ],
)
def test_a_mistyped_action_says_what_would_do(games, line, complaint):
    with pytest.raises(InputError, match=complaint):
        Actions(games["scoreboard"]["actions"]).parse(line)


def test_options_take_the_types_of_the_schema(games):
    settings = ["first_to=3", "gear=on", "clock.per_move = 30", "rules.pieces=3", "first=Dark", "odd=1"]
    assert parse_options(settings, games["ur"]["options"]) == {
        "first_to": 3,
        "gear": True,
        "clock": {"per_move": 30},
        "rules": {"pieces": 3},
        "first": "dark",
        "odd": 1,
    }
    schema = games["scoreboard"]["options"]
    assert parse_options(["players=Ada L, 007"], schema) == {"players": ["Ada L", "007"]}
    assert parse_options(["players=4"], schema) == {"players": 4}
    with pytest.raises(InputError, match="NAME=VALUE"):
        parse_options(["players"], schema)


GAME = {
    "position": "1d2xx2/3l1d2/l3xx2 l 5 0 5 0",
    "ply": 9,
    "turn": 0,
    "roll": 2,
    "moves": [
        {"from": "hand", "to": "c1", "captures": False, "rosette": False},
        {"from": "d2", "to": "f2", "captures": True, "rosette": False},
    ],
}


@pytest.mark.parametrize("line", ["2", "D2", "d2-f2", "move d2 f2"])
def test_a_move_has_short_forms_that_name_the_ply(line):
    assert ur.shortcut(line, GAME, 0) == {"type": "move", "from": "d2", "ply": 9}


@pytest.mark.parametrize(("line", "seat"), [("0", 0), ("3", 0), ("d2-e2", 0), ("1", 1)])
def test_a_short_form_never_plays_another_move(line, seat):
    with pytest.raises(InputError):
        ur.shortcut(line, GAME, seat)


def test_the_board_shows_pieces_rosettes_and_moves():
    assert [line.plain for line in ur.board(GAME, numbered=True)] == [
        "  ┌─────┬─────┬─────┬─────┐           ┌─────┬─────┐",
        "3 │✿   ✿│  ◆  │     │     │           │✿   ✿│     │",
        "  ├─────┼─────┼─────┼─────┼─────┬─────┼─────┼─────┤",
        "2 │     │     │     │✿ ●2✿│     │ x◆2 │     │     │",
        "  ├─────┼─────┼─────┼─────┼─────┴─────┼─────┼─────┤",
        "1 │✿ ● ✿│     │ →1  │     │           │✿   ✿│     │",
        "  └─────┴─────┴─────┴─────┘           └─────┴─────┘",
        "     a     b     c     d     e     f     g     h",
    ]
