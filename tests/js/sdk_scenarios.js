// Connections and rooms.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { AstragalError, checkDice, connect } from "../../client/js/astragal.js";
import { cause, clients, dialling, losing, open, run, sending, until, urls } from "./harness.js";

const SHORT = { rules: { pieces: 2 } };

/** Ada drops out while she waits, Bo comes to wait in another room, and she comes back. */
async function followAMove(options, lose) {
  const [away, bo] = [await open(), await open()];
  const first = (await away.quickplay("ur", options, { follow: true })).id;
  away.close();
  while ((await bo.rooms({ status: "waiting" })).rooms.some(({ id }) => id === first)) await sleep(50);
  const his = await bo.quickplay("ur", options);
  const ada = await open({ token: away.token, WebSocket: losing(lose) });
  const room = await ada.join(first);
  const heard = [];
  room.onUpdate(({ events }) => heard.push(...events.map(({ type }) => type)));
  await until(() => room.state.game);
  assert.equal(room.id, his.id);
  assert.deepEqual(
    heard.filter((type) => ["room:moved", "started", "finished"].includes(type)),
    ["room:moved", "started"],
  );
  assert.equal(await ada.join(first), room);
  await room.act({ type: "resign" });
  assert.ok((await room.checkDice()).draws > 0);
}

async function seatTwo(options = SHORT, clientOptions = {}) {
  const ada = await (await open({ name: "Ada", ...clientOptions })).create("ur", options);
  const bo = await (await open({ name: "Bo", ...clientOptions })).join(ada.id);
  await until(() => ada.state.game);
  return [ada, bo];
}

/** Play until the end, or for `most` moves, and return the confirmed updates. */
async function play(rooms, most = Infinity) {
  const confirmed = [];
  for (;;) {
    await until(() => rooms.every((room) => room.seq === rooms[0].seq));
    const { turn, moves } = rooms[0].state.game;
    if (turn === null || confirmed.length === most) return confirmed;
    confirmed.push(await rooms[turn].act({ type: "move", from: moves.at(-1).from }));
  }
}

const eventsOf = (updates, type) =>
  updates.flatMap(({ events }) => events.filter((event) => event.type === type));

async function assertHistoryIsTheRecord(room) {
  const { updates } = await room.record();
  const recorded = updates.map(({ seq, events }) => ({ seq, events })).slice(room.history[0].seq - 1);
  assert.deepEqual(
    room.history.map(({ seq, events }) => ({ seq, events })),
    recorded,
  );
}

const SCENARIOS = {
  async findsTheWebsocketUnderAnyPrefix() {
    async function dialled(url) {
      let address;
      class WebSocket {
        constructor(to) {
          address = to;
        }
        close() {}
      }
      await assert.rejects(connect({ url, WebSocket, timeout: 0 }), { code: "unreachable" });
      return address;
    }
    const routes = [
      "",
      "/",
      "/ws",
      "/astragal.js",
      "/web/astragal.js",
      "/r/abc/#x",
      "/api/rooms/abc/record?since=1",
    ];
    for (const prefix of ["", "/games", "/r/a/games"]) {
      for (const route of routes) {
        assert.equal(
          await dialled(`https://example.test${prefix}${route}`),
          `wss://example.test${prefix}/ws`,
        );
      }
    }
    assert.equal(await dialled("http://example.test/mine/index.html"), "ws://example.test/ws");
  },

  async ignoresAPathThatIsNoPrefix() {
    const root = urls[0].replace(/^ws(.*)\/ws$/, "http$1");
    for (const path of ["/my/app", "/my/app/?a=b#c", "/my/r/abc", "/static/astragal.js"]) {
      const dialled = [];
      const client = await open({ url: root + path, WebSocket: dialling(dialled) });
      const room = await client.create("ur");
      assert.equal((await room.record()).room.id, room.id);
      await client.rename("Ada");
      await client.games();
      assert.deepEqual(new Set(dialled.slice(1)), new Set(urls));
    }
    await assert.rejects(open({ url: `${root}/games/ws`, timeout: 1 }), { code: "unreachable" });
  },

  async keepsToItsPrefixThroughAnOutage() {
    const dialled = [];
    const client = await open({ url: urls[0].replace(/\/ws$/, ""), WebSocket: dialling(dialled) });
    await cause("kill");
    await until(() => dialled.length > 2);
    await cause("restart");
    await client.games();
    assert.deepEqual(new Set(dialled), new Set(urls));
  },

  async pollsEachNodeAndDialsTheOneThatAnswers() {
    const [dialled, polled, { fetch }] = [[], [], globalThis];
    globalThis.fetch = (url, options) => fetch(url, options).finally(() => polled.push(url));
    const client = await open({ WebSocket: dialling(dialled) });
    await until(() => polled.length);
    await cause("kill");
    await until(() => new Set(polled.slice(1)).size === urls.length);
    dialled.length = 0;
    await cause("restart");
    await client.games();
    assert.deepEqual(dialled, [urls[1]]);
  },

  async keepsDiallingWhereFetchIsBlocked() {
    const dialled = [];
    globalThis.fetch = () => Promise.reject(new TypeError("blocked"));
    const client = await open({ WebSocket: dialling(dialled) });
    await cause("kill");
    await until(() => dialled.length > 4);
    await cause("restart");
    await client.games();
  },

  async playsAMatch() {
    const rooms = await seatTwo({ rules: { pieces: 2, dice: 3, zero_rolls: 4 }, first_to: 2 });
    const link = `http://example.test/r/${rooms[0].id.toUpperCase()}`;
    const watcher = await (await open()).join(link, { history: true });
    const victories = [];
    watcher.on("victory", (event) => victories.push(event));
    const confirmed = await play([...rooms, watcher]);
    assert.deepEqual(
      [...rooms, watcher].map((room) => room.seat),
      [0, 1, null],
    );
    assert.deepEqual(watcher.state, rooms[0].state);
    assert.deepEqual(
      victories.map(({ seat, score }) => [seat, score]),
      [[watcher.state.room.result.winners[0], 2]],
    );
    assert.equal(new Set(eventsOf(confirmed, "entropy").map(({ value }) => value)).size, confirmed.length);
    assert.equal(watcher.history[0].seq, 1);
    await assertHistoryIsTheRecord(watcher);
    assert.deepEqual(await rooms[1].checkDice(), { draws: 1 + eventsOf(watcher.history, "rolled").length });
    await until(() => watcher.presence.spectators === 1);
  },

  async raisesTypedErrors() {
    const rooms = await seatTwo();
    const { turn } = rooms[0].state.game;
    const [client] = clients;
    await assert.rejects(rooms[1 - turn].act({ type: "move", from: "hand" }), { code: "not_your_turn" });
    await assert.rejects(rooms[turn].act({ type: "move", from: "h2" }), {
      code: "illegal_action",
      reason: "no_piece",
    });
    await assert.rejects(rooms[0].act({ type: "chat", text: "x".repeat(20_000) }), { code: "bad_request" });
    await assert.rejects(rooms[0].checkDice(), { code: "no_seed" });
    await assert.rejects(client.join("00nothing"), AstragalError);
    await assert.rejects(client.create("chess"), { code: "unknown_game" });
    await assert.rejects((await open()).join(rooms[0].id, { as: "player" }), { code: "room_full" });
    await assert.rejects(open({ token: "forged" }), { code: "unauthorized" });
    await assert.rejects(open({ WebSocket: losing(() => true), timeout: 0.2 }), { code: "unreachable" });
    await assert.rejects(open({ url: "localhost:8000" }), /url must start with/);
    assert.equal((await play(rooms, 1)).length, 1);
    client.close();
    await assert.rejects(rooms[0].act({ type: "resign" }), { code: "closed" });
  },

  async playsAnActionOnceWhenItsReplyIsLost() {
    let toLose = 3;
    const lose = (frame, socket) => frame.type === "update" && toLose-- > 0 && !socket.close();
    const room = await (await open({ WebSocket: losing(lose) })).create("scoreboard", { players: ["Ada"] });
    const confirmed = await Promise.all(
      [1, 10, 100, 1000].map((value) => room.act({ type: "add", values: [value] })),
    );
    assert.ok(toLose < 0);
    assert.deepEqual(
      eventsOf(confirmed, "scored").map(({ score }) => score),
      [1, 11, 111, 1111],
    );
    assert.equal(room.state.scores[0].score, 1111);
    await assertHistoryIsTheRecord(room);
  },

  async createsOneRoomWhenTheReplyIsLost() {
    let lost;
    const lose = (frame) => frame.type === "joined" && !lost && (lost = frame.room);
    // The socket then goes silent without closing, so only the ping's deadline can tell.
    const dead = new Set();
    const WebSocket = losing((frame, socket) => dead.has(socket) || (lose(frame) && dead.add(socket)));
    const room = await (await open({ WebSocket, pingInterval: 0.2, pingTimeout: 1 })).create("ur");
    assert.equal(room.id, lost);
  },

  async fillsAGapInItsUpdates() {
    const rooms = await seatTwo();
    const lose = (frame) => frame.type === "update" && frame.seq === 4;
    const watcher = await (await open({ WebSocket: losing(lose) })).join(rooms[0].id);
    const heard = [];
    watcher.onUpdate(({ seq }) => heard.push(seq));
    await play(rooms, 4);
    await until(() => watcher.seq === 6);
    assert.deepEqual(heard, [3, 4, 5, 6]);
    assert.deepEqual(watcher.state, rooms[0].state);
  },

  async keepsItsIdentity() {
    const first = await open({ name: "Ada" });
    const room = await first.create("ur", {}, { as: "spectator" });
    await assert.rejects(first.rename("x".repeat(99)), { code: "bad_request" });
    await first.rename("Ada L");
    assert.equal(room.seat, null, "a reconnection takes no seat");
    assert.equal(await first.join(room.id, { as: "player" }), room);
    assert.deepEqual(room.state.room.seats, [{ player: first.player, name: "Ada L" }, null]);
    const second = await open({ token: async () => first.token });
    assert.equal((await second.join(room.id, { as: "spectator" })).seat, 0);
  },

  async hashesEntropyOfEveryLength() {
    let length = 0;
    const WebSocket = sending((frame) => {
      if (frame.type === "act") frame.entropy = "é".repeat(++length >> 1) + "x".repeat(length & 1);
    });
    const rooms = await seatTwo({ first_to: 9 }, { WebSocket });
    await play(rooms, 100);
    await rooms[0].act({ type: "resign" });
    assert.ok(checkDice(await rooms[0].record()).draws > 100);
    await assert.rejects(rooms[0].checkDice(), /lacks the entropy that this client sent/);
  },

  async catchesTampering() {
    const rooms = await seatTwo();
    await play(rooms);
    const record = await rooms[0].record();
    const seen = { commitment: rooms[0].state.room.commitment, updates: rooms[0].history };
    const first = ({ updates }, type) => eventsOf(updates, type)[0];
    const forgeries = [
      [(forged) => (first(forged, "finished").seed = "00".repeat(32)), /does not fit the commitment/],
      [(forged) => (first(forged, "rolled").dice[0] ^= 1), /draw 1 gives/],
      [(forged) => first(forged, "rolled").roll++, /draw 1 is worth/],
      [(forged) => (first(forged, "game_started").first ^= 1), /the other side/],
      [(forged) => (first(forged, "entropy").value = "other"), /draw \d+ gives/],
      [(forged) => (first(forged, "rolled").type = "dropped"), /draw 1 is missing/],
      [(forged) => forged.updates.splice(3, 1), /update 4 is missing/],
    ];
    for (const [forge, message] of forgeries) {
      const forged = structuredClone(record);
      forge(forged);
      assert.throws(() => checkDice(forged), { code: "bad_dice", message });
    }
    // Another game's record is sound in itself, and only what was seen live gives it away.
    const others = await seatTwo();
    await play(others);
    const swapped = await others[0].record();
    assert.ok(checkDice(swapped).draws && checkDice(record, seen).draws);
    assert.throws(() => checkDice(swapped, seen), /commitment is not the one shown/);
    assert.throws(() => checkDice(swapped, { updates: seen.updates }), /not what was shown during play/);
  },

  async catchesSwappedSeatingEntropy() {
    const WebSocket = sending((frame) => frame.type !== "act" && (frame.entropy &&= "swapped"));
    const rooms = await seatTwo(SHORT, { WebSocket });
    const unusual = { first_to: 97 };
    const waiter = await (await open()).quickplay("ur", unusual);
    rooms.push(await (await open({ WebSocket })).quickplay("ur", unusual));
    const secondTab = await (await open({ token: clients[1].token })).join(rooms[1].id, { as: "player" });
    for (const room of [rooms[0], waiter]) await room.act({ type: "resign" });
    for (const room of rooms) await assert.rejects(room.checkDice(), /took its seat/);
    for (const room of [waiter, secondTab]) assert.ok((await room.checkDice()).draws);
  },

  async iteratesOverEventsAndStates() {
    const rooms = await seatTwo();
    await Promise.all(
      rooms.map(async (room) => {
        for await (const { game } of room.states()) {
          if (game.turn === room.seat) await room.act({ type: "move", from: game.moves.at(-1).from });
        }
      }),
    );
    const [ada, bo] = rooms;
    const heard = [];
    for await (const event of ada.events()) if (heard.push(event) === 3) break;
    const readToTheEnd = async (room, events = []) => {
      for await (const event of room.events()) events.push(event);
      return events;
    };
    const [, heardByBo] = await Promise.all([
      readToTheEnd(ada, heard),
      readToTheEnd(bo),
      ada.leave(),
      clients[1].close(),
    ]);
    assert.deepEqual(
      heard,
      ada.history.flatMap(({ events }) => events),
    );
    assert.equal(heardByBo.at(-1).type, "finished");
  },

  async staysOutOfARoomThatItLeft() {
    const requests = [];
    const noting = sending(({ type, room }, socket) => {
      requests.push(type);
      // A gap in the updates asks for a resume, just as the `leave` is on its way.
      const data = JSON.stringify({ type: "update", room, seq: 99, events: [], state: {} });
      if (type === "leave") queueMicrotask(() => socket.dispatchEvent(new MessageEvent("message", { data })));
    });
    const client = await open({ WebSocket: noting });
    await (await client.create("ur")).leave();
    await client.games();
    assert.deepEqual(requests.slice(-2), ["leave", "games"]);
  },

  async survivesStrictMode() {
    const host = await (await open()).create("scoreboard", { players: 3 });
    const client = await open();
    const assertIsAlive = async (room) => {
      await host.act({ type: "chat", text: "still there?" });
      await until(() => room.seq === host.seq);
      assert.equal(room.seat, 1);
    };
    // The first effect's clean-up leaves once its join resolves, by when the second has asked too.
    for (const name of [host.id, await host.code()]) {
      const cleanedUp = client.join(name).then((room) => room.leave());
      const room = await client.join(name);
      await cleanedUp;
      await assertIsAlive(room);
      const left = room.leave();
      const again = await client.join(name);
      await left;
      await assertIsAlive(again);
      await again.leave();
      await until(() => host.state.room.seats[1] === null);
    }
  },

  async leavesOnceHoweverOftenItJoined() {
    const host = await (await open()).create("scoreboard", { players: 3 });
    const client = await open();
    await client.join(host.id, { as: "spectator" });
    const [room] = await Promise.all([client.join(host.id), client.join(host.id)]);
    await until(() => host.state.room.seats[1]);
    await room.leave();
    await until(() => host.state.room.seats[1] === null);
  },

  async countsJoinsThatHaveASignal() {
    const host = await (await open()).create("scoreboard", { players: 3 });
    const requests = [];
    const client = await open({ WebSocket: sending(({ type }) => requests.push(type)) });
    const [first, second, third, fourth] = Array.from({ length: 4 }, () => new AbortController());
    const join = ({ signal }) => client.join(host.id, { signal });
    const abandoned = join(first);
    first.abort();
    await assert.rejects(abandoned, { name: "AbortError" });
    const [room] = await Promise.all([join(second), join(third)]);
    second.abort();
    third.abort();
    assert.equal(await join(fourth), room);
    await room.act({ type: "chat", text: "still here" });
    assert.ok(!requests.includes("leave"));
    fourth.abort();
    await until(() => eventsOf(host.history, "unseated").length);

    const late = new AbortController();
    const hasty = await open({ WebSocket: sending(({ entropy }) => entropy && late.abort()) });
    await assert.rejects(hasty.join(host.id, { signal: late.signal }), { name: "AbortError" });
    await until(() => eventsOf(host.history, "unseated").length === 2);
  },

  async createsOneRoomForAKey() {
    const client = await open();
    const room = await client.create("ur", {}, { key: "once" });
    const again = await (await open({ token: client.token })).create("ur", {}, { key: "once" });
    assert.equal(again.id, room.id);
  },

  async freesItsSeatAfterAReconnection() {
    let socket;
    const client = await open({ WebSocket: sending((_, current) => (socket = current)) });
    const room = await client.create("ur");
    const watcher = await (await open()).join(room.id, { as: "spectator" });
    socket.close();
    await room.leave();
    await until(() => watcher.state.room.seats[0] === null);
  },

  async resumesMoreRoomsThanMayBeEnteredAtOnce() {
    const client = await open();
    for (let n = 0; n < 6; n++) await (await client.create("ur", { bot: "easy" })).act({ type: "resign" });
    const rooms = [];
    for (let n = 0; n < 3; n++) rooms.push(await client.create("scoreboard", { players: ["Ada"] }));
    await cause("restart");
    await Promise.all(rooms.map((room) => room.act({ type: "step" })));
    assert.deepEqual(
      rooms.map((room) => room.state.scores[0].score),
      [1, 1, 1],
    );
  },

  async survivesAFault() {
    let toLose = 0;
    const WebSocket = losing((frame) => frame.type === "update" && "id" in frame && toLose && toLose--);
    const rooms = await seatTwo({ rules: { pieces: 3 } }, { WebSocket, pingInterval: 0.5, pingTimeout: 2 });
    const before = await play(rooms, 5);
    const statuses = [];
    clients[0].onStatus((status) => statuses.push(status));
    // The fault strikes while a move has been played, and its player has yet to hear so.
    toLose = 1;
    const [, during] = await Promise.all([until(() => !toLose).then(() => cause("fault")), play(rooms, 5)]);
    const confirmed = [...before, ...during, ...(await play(rooms))];
    assert.deepEqual(statuses.slice(0, 2), ["reconnecting", "open"]);
    assert.deepEqual(eventsOf(confirmed, "moved"), eventsOf((await rooms[0].record()).updates, "moved"));
    for (const room of rooms) {
      await assertHistoryIsTheRecord(room);
      await room.checkDice();
    }
    // Node's own WebSocket keeps the process alive until a frozen peer answers its close.
    await cause("thaw");
  },

  async waitsOutARateLimit() {
    let limited = 0;
    const client = await open({ WebSocket: losing(({ code }) => void (limited += code === "rate_limited")) });
    const room = await client.create("scoreboard", { players: ["Ada"] });
    let steps = 0;
    for (; limited < 2; steps++) await room.act({ type: "step" });
    assert.equal(room.state.scores[0].score, steps);
  },

  async playsALegalActionAgainstAFillingBot() {
    const room = await (await open()).create("ur");
    await room.act({ type: "start", fill: "random" });
    await until(() => room.state.turn.includes(room.seat));
    const { events } = await room.act((await room.legal()).find(({ type }) => type === "move"));
    assert.ok(events.some(({ type }) => type === "moved"));
  },

  async entersAPrivateRoomByItsCode() {
    const [ada, bo, eve] = [await open(), await open(), await open()];
    const room = await ada.create("ur", { private: true });
    const code = await room.code();
    await assert.rejects(eve.join(code, { as: "spectator" }), { code: "forbidden" });
    const his = await bo.join(`${code.slice(0, 3)} ${code.slice(3)}`);
    assert.deepEqual([his.id, his.seat], [room.id, 1]);
    await assert.rejects(eve.join(room.id), { code: "forbidden" });
    await his.act({ type: "resign" });
    assert.ok((await his.checkDice()).draws > 0);
  },

  async isPutOutOfAPrivateRoom() {
    const room = await (await open()).create("scoreboard", { players: 3, private: true });
    const his = await (await open()).join(room.id);
    const gone = new Promise((resolve) => his.onGone(resolve));
    await room.act({ type: "kick", seat: his.seat });
    const heard = [];
    for await (const { type } of his.events()) heard.push(type);
    assert.deepEqual([heard, (await gone).code], [["entropy", "kicked", "unseated"], "forbidden"]);
  },

  followsAMove: () => followAMove({ first_to: 4 }, () => false),

  followsAMoveAcrossAReconnection: () =>
    followAMove({ first_to: 5 }, ({ type, state }, socket) => {
      const isTheMove = type === "update" && state.room?.next;
      if (isTheMove) socket.close();
      return isTheMove;
    }),

  followsAMoveThatComesWithTheJoin() {
    let held = [];
    return followAMove({ first_to: 6 }, (frame, socket) => {
      if (!held || !(held.length || frame.type === "joined")) return false;
      held.push(JSON.stringify(frame));
      if (frame.state?.room?.next) {
        const together = held;
        held = null;
        together.forEach((data) => socket.dispatchEvent(new MessageEvent("message", { data })));
      }
      return true;
    });
  },

  async takesAReset() {
    const client = await open();
    const room = await client.create("scoreboard", { players: ["Ada"] });
    await room.act({ type: "step" });
    await cause("save");
    const unsaved = await client.create("ur");
    await room.act({ type: "step", times: 5 });
    const reset = new Promise((resolve) => room.onUpdate(resolve));
    const gone = new Promise((resolve) => unsaved.onGone(resolve));
    await cause("crash");
    assert.equal((await reset).reset, true);
    await gone;
    await room.act({ type: "step" });
    assert.equal(room.state.scores[0].score, 2);
  },
};

await run(SCENARIOS);
