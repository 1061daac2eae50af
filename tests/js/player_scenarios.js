// What a player has outside any one room.

import assert from "node:assert/strict";
import { dialling, open, run, sending, until, urls } from "./harness.js";

const RATED = { rated: true };

async function backend(method, path, body = {}) {
  const response = await fetch(urls[0].replace(/^ws(.*)ws$/, `http$1api/${path}`), {
    method,
    headers: { Authorization: `Bearer ${process.env.BACKEND_TOKEN}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  assert.ok(response.ok, answer.message);
  return answer;
}

async function moveTwiceEach(rooms) {
  for (const moves = [0, 0]; Math.min(...moves) < 2;) {
    await until(() => rooms.every((room) => room.state.game && room.seq === rooms[0].seq));
    const room = rooms.find(({ state, seat }) => state.turn.includes(seat));
    await room.act({ type: "move", from: room.state.game.moves[0].from });
    moves[room.seat]++;
  }
}

await run({
  async listsItsRoomsAndHearsOfThem() {
    const [ada, bo] = [await open(), await open()];
    const notices = [];
    ada.onNotice((notice) => notices.push(notice));
    const seats = [{ player: bo.player }, { player: ada.player }];
    const { id } = await backend("POST", "rooms", { game: "ur", seats });
    await until(() => notices.length);
    assert.deepEqual(notices[0], { kind: "invited", room: id, game: "ur" });
    await until(async () => (await ada.myRooms()).rooms.length);
    const { rooms, cursor } = await ada.myRooms();
    assert.deepEqual([rooms[0].id, rooms[0].status, rooms[0].seat, cursor], [id, "waiting", 1, null]);

    await (await open({ token: ada.token })).join(id);
    await (await bo.join(id)).act({ type: "resign" });
    await until(() => notices.some(({ kind }) => kind === "finished"));
    await until(async () => (await ada.myRooms({ status: "finished" })).rooms.length);
    assert.deepEqual((await ada.myRooms()).rooms, []);
  },

  async stopsForGoodWhenBanned() {
    const dialled = [];
    const ada = await open({ WebSocket: dialling(dialled) });
    const room = await ada.create("ur");
    const reading = (async () => {
      for await (const state of room.states()) assert.ok(state);
    })().catch((error) => error);
    await backend("PUT", `players/${ada.player}/ban`, { reason: "Rude" });
    await until(() => ada.status === "closed");
    const banned = { code: "forbidden", reason: "banned", message: /Rude/ };
    assert.equal(await reading, ada.error);
    await assert.rejects(room.act({ type: "resign" }), banned);
    await assert.rejects(open({ token: ada.token }), banned);
    assert.equal(dialled.length, 2);
  },

  async hearsThatItsRoomWasDeleted() {
    const room = await (await open()).create("ur");
    const gone = new Promise((resolve) => room.onGone(resolve));
    await backend("DELETE", `rooms/${room.id}`);
    assert.equal((await gone).code, "no_room");
  },

  async followsATournament() {
    const [ada, bo] = [await open(), await open()];
    const cup = await ada.create("tournament", { game: "ur", system: "knockout", players: 2 });
    const loseInTheFirstSeat = async (entry) => {
      for await (const match of entry.matches()) {
        assert.equal(match.state.room.parent, cup.id);
        for await (const { room } of match.states())
          if (room.status === "playing" && match.seat === 0) await match.act({ type: "resign" });
      }
    };
    await Promise.all([cup, await bo.join(cup.id)].map(loseInTheFirstSeat));
    const { round, rounds, standings, pairings } = cup.state.game;
    assert.deepEqual([round, rounds, pairings[0].result], [1, 1, { winners: [1], how: "resigned" }]);
    assert.deepEqual(standings[0], { seat: 1, points: 1, rank: 1, buchholz: 0, withdrawn: false });
  },

  async reviewsAGame() {
    const room = await (await open()).create("ur", { private: true });
    await moveTwiceEach([room, await (await open()).join(room.id)]);
    await room.act({ type: "resign" });
    const { moves, seats } = await room.review();
    assert.ok(moves.length >= 4 && seats.length === 2);
  },

  async readsRatings() {
    const follows = [];
    const WebSocket = sending(({ type, follow }) => type === "quickplay" && follows.push(follow));
    const [ada, bo] = [await open({ name: "Ada", WebSocket }), await open({ name: "Bo", WebSocket })];
    const rooms = [await ada.quickplay("ur", RATED), await bo.quickplay("ur", RATED, { follow: false })];
    assert.deepEqual(follows, [true, false]);
    await moveTwiceEach(rooms);
    await rooms[1].act({ type: "resign" });
    await until(async () => Object.keys((await ada.profile()).ratings).length);
    const { name, ratings } = await bo.profile(ada.player);
    const [[ladder, { rank, games }]] = Object.entries(ratings);
    assert.deepEqual([name, rank, games], ["Ada", 1, 1]);
    for (const where of [{}, { around: bo.player }]) {
      const { players, cursor } = await ada.leaderboard(ladder, where);
      assert.deepEqual([players.map(({ name }) => name), cursor], [["Ada", "Bo"], null]);
    }
    assert.equal((await ada.profile("oidc:a/b?c#d")).player, "oidc:a/b?c#d");
  },

  async keepsItsGear() {
    const ada = await open();
    const before = await ada.gear("ur");
    await backend("POST", `players/${ada.player}/gear/ur/grants`, { money: 7 });
    const room = await ada.create("ur", { gear: true, kept_gear: true });
    const { kit, lent_to } = await ada.gear("ur");
    assert.deepEqual([kit.money, lent_to], [before.kit.money + 7, room.id]);
    await assert.rejects(ada.create("ur", { gear: true, kept_gear: true }), { reason: "gear_in_use" });
    await room.leave();
    await until(async () => (await ada.gear("ur")).lent_to === null);
  },
});
