"""One room, its rematches and a tournament's matches: show what happens, and send what is typed."""

import asyncio
import contextlib
import re
import time
from collections.abc import Mapping
from typing import Any

from rich.text import Text

from astragal_client import (
    AstragalError,
    BadRecord,
    Client,
    Closed,
    Event,
    Forbidden,
    NoRoom,
    NotYourTurn,
    Room,
)
from astragal_terminal import events, leaderboard, render, tournament, ur
from astragal_terminal.identity import Identity
from astragal_terminal.my_rooms import describe_notice
from astragal_terminal.offers import Offers
from astragal_terminal.parsing import Actions, InputError, first_word
from astragal_terminal.screens import Screen

RECENT_UPDATES = 6
TICK = 0.25
LAST_PICTURE_WITHIN = 2.0
LEAVE_WITHIN = 2.0
PRESENCE_TRAILS_BY = 2.0

_QUIT = ("quit", "exit", "q")
_NUMBER = re.compile("[0-9]{1,6}")
_SHARED_HELP = {
    "chat": "say TEXT: chat",
    "resign": "resign: give up",
    "rematch": "rematch: ask for another game",
    "withdraw_rematch": "withdraw_rematch: take that back",
    "start": "start [LEVEL]: begin without the free seats, or with bots in them",
    "kick": "kick SEAT: as the leader, free a seat before play",
    "pause": "pause, resume: ask to stop the game and its clocks, or to play on",
    "give_time": "give_time SEAT SECONDS: add to another player's clock",
    "abort": "abort: end a game in which another player never makes a first move",
    "reclaim": "reclaim: take your seat back from a bot",
}
_HELP = ["shop: list the gear, in a room that has some", "quit: leave; your seat is kept"]
_TOURNAMENT_HELP = {
    "standings": "standings [PAGE]: the whole table",
    "pairings": "pairings [PAGE]: every match so far, with its room",
    "withdraw": "withdraw: give up the tournament, and the match that you are in",
}
_OUTSIDE_PLAY = ("start", "kick", "chat", "rematch", "withdraw_rematch")


class Session:
    def __init__(
        self,
        client: Client,
        room: Room,
        games: Mapping[str, Any],
        quickplay: bool,
        screen: Screen,
        identity: Identity,
    ) -> None:
        self.tournament = room if tournament.is_one(room) else None
        self.dice_failed = False
        self._client = client
        self._games = games
        self._screen = screen
        self._identity = identity
        self._clock_offset = 0.0
        self._shown: object = None
        self._entered = asyncio.Event()
        self._checked = asyncio.Event()
        self._in_a_match = asyncio.Event()
        """Set also once the tournament is over."""
        self._played: set[str] = set()
        self._commands: set[asyncio.Task[None]] = set()
        self._turn_to(room, quickplay)
        self._seats_changed = 0.0

    def _turn_to(self, room: Room, quickplay: bool = False) -> None:
        details = room.state["room"]
        bots_game = self._games.get(tournament.played_in(details["game"], details["options"]), {})
        self.room, self._seat = room, room.seat
        self._actions = Actions(self._games[details["game"]]["actions"])
        levels = bots_game.get("bot_levels", ())
        self._offers = Offers(room, self._actions, self._client.player, levels, quickplay)
        self._entered.clear()
        self._checked.clear()
        self.verdict: Text | None = None
        self._away: set[int] = set()
        self._seats_changed = time.monotonic()

    async def run(self) -> None:
        """Until the user quits, or the room or the client ends with an error."""
        self._client.on_status(self._on_status)
        self._client.on_notice(self._on_notice)
        tasks = [asyncio.create_task(work) for work in (self._follow(), self._read_commands(), self._tick())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        await self._free_kit()

    async def _free_kit(self) -> None:
        """A seat in a waiting room would keep the player's kit from every other room."""
        room = self.room
        has_kit = room.seat is not None and room.state["room"]["options"].get("kept_gear")
        if has_kit and room.status == "waiting":
            with contextlib.suppress(TimeoutError, AstragalError):
                await asyncio.wait_for(room.leave(), LEAVE_WITHIN)
            if room.seat is None:
                self._say("You have given up your seat, so your kit is free.")

    async def _follow(self) -> None:
        self._clock_offset = await self._client.ping() - time.time()
        while True:
            room = self.room
            await self._attend()
            while match := self._due_match():
                await self._play_match(room, match)
            await self._tell_rating()
            await self._check_dice()
            self._in_a_match.set()
            await room.until(lambda: self.room.state["room"]["next"])
            self._turn_to(await self._client.join(str(room.state["room"]["next"]), role="spectator"))
            self.tournament = self.tournament and self.room
            self._in_a_match.clear()
            await room.leave()

    async def _attend(self, since: int = 0) -> None:
        """Until the room finishes, or a match is due."""
        room = self.room
        self._introduce()
        recent = await room.history(max(since, room.seq - RECENT_UPDATES))
        for event in recent:
            self._print_event(event)
        if room.status != "waiting" and not any(event.type == "started" for event in recent):
            self._offers.missed_the_start()
        room.on("*", self._on_event)
        self._entered.set()
        await self._follow_play()

    def _due_match(self) -> str | None:
        match = tournament.own_match(self.room)
        return None if match in self._played else match

    async def _play_match(self, hall: Room, match: str) -> None:
        """And come back to the tournament's room."""
        self._played.add(match)
        hall.off("*", self._on_event)
        since = hall.seq
        try:
            self._turn_to(await self._client.join(match))
            self._in_a_match.set()
            await self._attend()
            await self._tell_rating()
            await self._check_dice()
            await self.room.leave()
        except NoRoom:
            self._say("The room of your match has gone.", "yellow")
        self._in_a_match.clear()
        self._turn_to(hall)
        await self._attend(since)

    async def _follow_play(self) -> None:
        room = self.room
        while True:
            await self._offers.refresh()
            self._seat, state, seq = room.seat, room.state, room.seq
            self._offers.note_turn()
            self._show()
            if room.result or self._due_match():
                return
            try:
                await room.until(lambda: room.seq != seq or room.state is not state)  # noqa: B023
            except Forbidden:
                raise Forbidden("you have lost your seat in this room, which is private") from None

    def _introduce(self) -> None:
        room = self.room
        if room.seat is not None:
            self._identity.remember(self._client.player, self._client.token, room.id)
        self._say(f"Room {room.id}, {self._role()}: {room.link}")

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            if self._entered.is_set():
                self._note_absences()
                self._show()

    async def _tell_rating(self) -> None:
        room = self.room
        is_rated = room.state["room"]["options"].get("rated") and not tournament.view_of(room)
        if is_rated and room.seat is not None and (line := await leaderboard.new_rating(self._client, room)):
            self._say(line, "bold")

    async def _check_dice(self) -> None:
        try:
            check = await self.room.check_dice()
        except BadRecord as error:
            self.dice_failed = True
            self.verdict = Text(f"THE DICE CHECK FAILED: {error}", "bold red")
        except AstragalError as error:
            self.verdict = Text(f"The dice could not be checked: {error}", "yellow")
        else:
            if check.throws:
                self.verdict = Text(
                    f"Dice verified: all {check.throws} throws follow from the seed.", "green"
                )
        if self.verdict:
            self._screen.say(self.verdict)
        self._checked.set()

    def _role(self) -> str:
        return "watching" if self.room.seat is None else f"playing as {self._client.name}"

    def _say(self, text: str, style: str = "") -> None:
        self._screen.say(Text(text, style))

    def _print_event(self, event: Event) -> None:
        if line := events.describe(event, self.room.state):
            self._screen.say(line)

    def _on_event(self, event: Event) -> None:
        self._print_event(event)
        if event.type == "room:moved":
            self._introduce()
        elif event.type == "kicked" and self._seat is not None and self.room.seat is None:
            self._say("You were kicked, and cannot sit in this room again.", "yellow")
        elif event.type in ("seated", "started"):
            self._seats_changed = time.monotonic()

    def _note_absences(self) -> None:
        if time.monotonic() - self._seats_changed < PRESENCE_TRAILS_BY or tournament.view_of(self.room):
            return
        room = self.room
        seats = enumerate(zip(room.state["room"]["seats"], room.online, strict=False))
        away = {seat for seat, (who, here) in seats if who and not (here or "bot" in who)} - {room.seat}
        for seat in sorted(away ^ self._away):
            self._say(f"{events.name_of(room.state, seat)} is {'away' if seat in away else 'here'}.")
        self._away = away

    def _on_notice(self, notice: Mapping[str, Any]) -> None:
        """A rematch, and a tournament's matches, are followed without one."""
        if not self.tournament and notice["room"] not in (self.room.id, self.room.state["room"]["next"]):
            self._say(describe_notice(notice, self._client.url), "yellow")

    def _on_status(self, status: str) -> None:
        if status == "reconnecting":
            self._say("Connection lost. Reconnecting; nothing is lost.", "yellow")
        elif status == "online":
            self._say("Connected again.", "green")

    def _show(self) -> None:
        room, offers = self.room, self._offers
        # Plain output repeats the picture only when the game has changed, not for chat or a clock.
        content = {**room.state, "clock": None, "commands": offers.commands()}
        if self._screen.live or (content != self._shown and offers.is_current):
            self._shown = content
            now = time.time() + self._clock_offset
            self._screen.show(self._heading(), render.draw(room, self._actions, offers, now, self._away))

    def _heading(self) -> Text:
        room, client = self.room, self._client
        parts = [Text(f"{room.state['room']['game']} {room.id}", "bold")]
        if room.seat is None or room.spectators:
            parts.append(Text(f"{room.spectators} watching" + " (you too)" * (room.seat is None)))
        if client.status != "online":
            parts.append(Text(f"{client.status}…", "bold reverse yellow"))
        elif client.trouble:
            parts.append(Text(f"retrying: {client.trouble}", "yellow"))
        else:
            parts += [Text("online", "green"), Text("type help", "dim")]
        return Text(" · ").join(parts)

    async def _read_commands(self) -> None:
        screen = self._screen
        await self._entered.wait()
        if not (screen.live or screen.scripted) and self.room.seat is None:
            await self._checked.wait()  # `astragal watch ROOM > log` ends with the game
            return
        while (line := await screen.read()) is not None and line.strip().lower() not in _QUIT:
            if not screen.scripted:
                # In the background, so that `quit` works while the server is away.
                self._commands.add(command := asyncio.create_task(self._do(line.strip())))
                command.add_done_callback(self._commands.discard)
            elif line.strip() and not await self._do_in_a_match(line.strip()):
                break
        if not screen.live and (self.room.result or (line is None and self.room.seat is None)):
            await self._checked.wait()
        with contextlib.suppress(TimeoutError):  # `quit` works while the server is away
            await asyncio.wait_for(self._offers.refresh(), 0 if screen.live else LAST_PICTURE_WITHIN)
        self._show()

    async def _do_in_a_match(self, line: str) -> bool:
        """In a tournament, hold a script's move for the next match. False if there is none to come."""
        word = first_word(line)[0].lower()
        hall = self.tournament
        if not hall or word in _TOURNAMENT_HELP:
            return await self._do_in_turn(line)
        if word in (*self._actions.shared, "say", "help"):
            return await self._do_in_turn(line) or not hall.result
        while True:
            await self._in_a_match.wait()
            room = self.room
            with contextlib.suppress(NoRoom):
                if room is hall or await self._do_in_turn(line):
                    return room is not hall
            if self.room is room:
                self._in_a_match.clear()

    async def _do_in_turn(self, line: str) -> bool:
        """Hold a script's move until it can be played. False if the game has ended first."""
        room, word = self.room, first_word(line)[0].lower()
        name = self._actions.find(word)
        is_ur = room.state["room"]["game"] == "ur"
        needs_turn = is_ur and (ur.is_a_move(line) or name in ("buy", "hold", "run", "refill"))
        is_choice = not is_ur and not name and _NUMBER.fullmatch(line)
        if needs_turn or is_choice or name in self._actions.own or (name and name not in _OUTSIDE_PLAY):
            await room.until(lambda: room.status != "waiting")
            if name not in self._actions.shared:
                await room.until(lambda: room.result or not room.state["room"].get("paused"))
            if needs_turn or is_choice:
                await room.until(lambda: room.result or self._is_my_turn())
            if room.result:
                return False
        elif name == "rematch":
            await self._checked.wait()
        await self._offers.refresh()
        self._show()
        await self._do(line)
        if name == "rematch" and room.seat in room.state["room"]["rematch"]:
            with contextlib.suppress(Closed):
                # Unless the offer lapses, until `_follow` leaves it for the new room.
                await room.until(lambda: room.seat not in room.state["room"]["rematch"])
            await self._entered.wait()
        return True

    def _is_my_turn(self) -> bool:
        room, game = self.room, render.ur_view(self.room)
        is_due = game["turn"] == room.seat if game else room.seat in room.state.get("turn", [room.seat])
        return is_due and not room.state["room"].get("paused")

    async def _do(self, line: str) -> None:
        try:
            if self.tournament and line.lower() == "withdraw" and not self._actions.find(line):
                await self.tournament.resign()
            elif action := self._interpret(line):
                await self._act(action)
        except Closed:
            return
        except (InputError, AstragalError) as error:
            message = str(error)
            self._say(message[:1].upper() + message[1:], "red")
        self._show()

    async def _act(self, action: dict[str, Any]) -> None:
        room = self.room
        while True:
            seq = room.seq
            try:
                await room.act(action)
                return
            except NotYourTurn:
                if not self._screen.scripted:
                    raise
            await room.until(lambda: room.seq != seq)  # noqa: B023

    def _interpret(self, line: str) -> dict[str, Any] | None:
        """The action for a line, or None if there is nothing to send. A game's own names come first."""
        word, rest = first_word(line)
        command = None if self._actions.find(word) else word.lower()
        game, hall = render.ur_view(self.room), self.tournament
        if command in ("help", "?"):
            self._screen.explain([Text(line) for line in self._help()])
        elif command == "shop":
            self._screen.explain(render.shop(self.room))
        elif command in ("standings", "pairings") and hall and (view := tournament.view_of(hall)):
            page = max(1, int(rest)) if _NUMBER.fullmatch(rest) else 1
            self._screen.explain(tournament.page(hall, view, command, page))
        elif line and self.room.seat is None and not self._offers.leads:
            raise InputError("You are watching: only the players act and chat. Type quit to leave.")
        elif command == "say":
            return self._actions.parse(f"chat {rest}")
        elif game and self.room.status == "playing" and (action := ur.shortcut(line, game, self.room.seat)):
            return action
        elif self.room.state["room"]["game"] == "ur" and ur.is_a_move(line):
            raise InputError("The game is over." if self.room.result else "The game has not started.")
        elif command == "legal":
            legal = render.choices(self._actions, self._offers.legal, rest)
            if game and self._is_my_turn():
                legal = [ur.choices(game)]
            self._screen.explain(legal or [Text("No such move is listed now.")])
        elif command and _NUMBER.fullmatch(line):
            if not 1 <= int(line) <= len(self._offers.legal):
                raise InputError(f"There is no move {line} now.")
            return self._offers.legal[int(line) - 1]
        elif line:
            action = self._actions.parse(line)
            if action == {"type": "rematch"} and self._actions.takes("rematch", "lapses"):
                action["lapses"] = True  # or the rematch could start after this terminal has closed
            return action
        return None

    def _help(self) -> list[str]:
        is_ur = self.room.state["room"]["game"] == "ur"
        own = [
            self._actions.usage(name) for name in self._actions.own if not (is_ur and name in ur.SHORTENED)
        ]
        if is_ur:
            own = ur.HELP + (own if self.room.state.get("gear") else [])
        elif self._offers.legal:
            own.append(
                "1, 2, ...: play that move; legal [WORD...]: list the moves, or those with these words"
            )
        if self.tournament:
            own += _TOURNAMENT_HELP.values()
        return own + [line for name, line in _SHARED_HELP.items() if name in self._actions.shared] + _HELP
