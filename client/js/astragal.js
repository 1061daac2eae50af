/**
 * Astragal's JavaScript SDK: one module with no dependencies, for browsers and Node.
 *
 *     const client = await connect({ name: "Ada" });
 *     const room = await client.create("ur", { bot: "easy" });
 *     room.onUpdate(() => draw(room.state));
 *     await room.act({ type: "move", from: "hand" });
 *
 * It is one file so that a page on any site can import it by one address.
 * In order: types, errors, the connection, the client, rooms, the dice check, SHA-256.
 */

/** @typedef {Record<string, any>} Json */
/** @typedef {{type: string} & Json} Action */
/** @typedef {{type: string} & Json} RoomEvent */
/** @typedef {{player: string, name: string, bot?: string}} Seat */
/** @typedef {{name: string, score: number, has_won: boolean, has_lost: boolean}} Score */
/** @typedef {{online: boolean[], spectators: number}} Presence */
/** @typedef {{seq: number, events: RoomEvent[]}} Entry One update, as a room's history keeps it. */
/** @typedef {{room: RoomInfo, catalogue?: Json, updates: Entry[]}} RoomRecord */
/** @typedef {{id: string, game: string, status: string, seats: (Seat | null)[], options: Json}} Listing */
/** @typedef {"connecting" | "open" | "reconnecting" | "closed"} Status */

/**
 * @typedef {object} RoomInfo
 * @property {string} id
 * @property {string} game
 * @property {Json} options
 * @property {string} host
 * @property {string | null} leader Who may start, kick, and keep a scoreboard.
 * @property {"waiting" | "playing" | "finished"} status
 * @property {(Seat | null)[]} seats
 * @property {number} fewest
 * @property {(string | null)[] | null} reserve
 * @property {string} commitment
 * @property {{winners: number[], how: string, ranks?: number[], data?: any} | null} result
 * @property {number[]} rematch
 * @property {string | null} next
 * @property {boolean} paused
 * @property {number[]} asking The seats that have asked to pause or, in a pause, to resume.
 */

/**
 * @typedef {object} State Never changed in place: each update makes a new one.
 * @property {RoomInfo} room
 * @property {any} game The game's own view; null while the room is waiting.
 * @property {number[]} turn The seats that may act.
 * @property {Score[]} [scores]
 * @property {Json[]} [gear]
 * @property {Json} [catalogue]
 * @property {{left: number[], running: number[], at: number}} [clock]
 */

/**
 * @typedef {object} Update
 * @property {number} seq
 * @property {RoomEvent[]} events
 * @property {Partial<State>} state The sections that changed. While catching up, only the last has any.
 * @property {boolean} [reset] Some events cannot be had: drop what you built from earlier ones.
 */

/**
 * @typedef {object} Options Times are seconds.
 * @property {string | string[]} [url] One node or several. By default, the one that served this module.
 * @property {string} [name]
 * @property {string | (() => string | Promise<string>)} [token] A function is asked at each connection.
 * @property {number} [timeout] How long `connect` keeps trying (10).
 * @property {number} [pingInterval] The silence after which the node is pinged (15).
 * @property {number} [pingTimeout] How long a ping or a new connection may take (5).
 * @property {typeof WebSocket} [WebSocket] For a runtime that has none of its own.
 */

/**
 * @typedef {"bad_request" | "unauthorized" | "unknown_game" | "no_room" | "room_full" | "not_seated"
 *   | "not_playing" | "not_your_turn" | "illegal_action" | "stale" | "too_many" | "internal" | "forbidden"
 *   | "unreachable" | "closed" | "bad_dice" | "no_seed"} ErrorCode The last four are the SDK's own.
 */

/** What every call of the SDK rejects with. */
export class AstragalError extends Error {
  /** @param {ErrorCode} code @param {string} message @param {string} [reason] */
  constructor(code, message, reason) {
    super(message);
    this.name = "AstragalError";
    this.code = code;
    /** The game's own word for an `illegal_action`. */
    this.reason = reason;
  }
}

const FRAME_TOO_LARGE = 1009;
const SLOW_REPLY = 2;
const TRIES_PER_NODE = 4;
/** In an outage, the first rounds of each cycle dial and the rest poll, for long enough that Firefox forgets. */
const [DIALLING_ROUNDS, ROUNDS_IN_A_CYCLE] = [3, 30];
/** Hundreds of joins in one burst would be taken for a flood. */
const RESUMING_AT_ONCE = 16;

const after = (/** @type {number} */ seconds, /** @type {() => void} */ then) =>
  setTimeout(then, seconds * 1000);
const sleep = (/** @type {number} */ seconds) => new Promise((wake) => after(seconds, () => wake(null)));
const backoff = (/** @type {number} */ tries) => Math.min(0.2 * 2 ** tries, 4) * (0.5 + Math.random() / 2);
const randomText = () => hex(crypto.getRandomValues(new Uint8Array(16)));
const refusal = (/** @type {Json} */ reply) => new AstragalError(reply.code, reply.message, reply.reason);
const isPassing = (/** @type {Json} */ reply) => ["unavailable", "rate_limited"].includes(reply.code);

/**
 * Where quickplay has moved the player, if a `joined` or an `update` says that it has.
 * @param {Json} frame @param {string} player @returns {string | null}
 */
function movedTo({ state }, player) {
  if (state?.room?.result?.how !== "merged" || state.game) return null;
  return state.room.seats.some((/** @type {Seat?} */ seat) => seat?.player === player)
    ? state.room.next
    : null;
}

/** @template T */
class Listeners {
  /** @type {Set<(value: T) => void>} */
  #all = new Set();

  /** @param {(value: T) => void} listener @returns {() => void} */
  add(listener) {
    this.#all.add(listener);
    return () => void this.#all.delete(listener);
  }

  /** @returns {Promise<T>} */
  next() {
    return new Promise((resolve) => {
      const stop = this.add((value) => {
        stop();
        resolve(value);
      });
    });
  }

  /** @param {T} value */
  call(value) {
    for (const listener of [...this.#all]) {
      try {
        listener(value);
      } catch (error) {
        // Reported like any uncaught error, but only once the others have been told.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}

/** Runs so many tasks at a time, in the order of the calls. */
class Semaphore {
  #free;
  /** @type {((value?: unknown) => void)[]} */
  #waiting = [];

  /** @param {number} size */
  constructor(size) {
    this.#free = size;
  }

  /** @param {() => unknown} task */
  async run(task) {
    if (this.#free-- <= 0) await new Promise((admit) => this.#waiting.push(admit));
    try {
      await task();
    } finally {
      this.#free++;
      this.#waiting.shift()?.();
    }
  }
}

/** One of a node's own paths. Whatever comes before it is the prefix under which the node is served. */
const ROUTE =
  /(\/(ws|(web\/)?astragal\.js|r\/[^/]+|api\/(results|rooms(\/[^/]+\/record)?)|healthz|readyz))?\/?$/;

/**
 * A node's websocket address, from that, its root or another of its addresses.
 * @param {string} address
 * @param {boolean} prefixed Whether a path that does not end in /ws is read as having a prefix, or ignored.
 */
function socketUrl(address, prefixed) {
  if (!/^(http|ws)s?:\/\//i.test(address)) {
    throw new TypeError(`url must start with ws://, wss://, http:// or https://, not "${address}"`);
  }
  const url = new URL(address);
  const counts = url.pathname.endsWith("/ws") || (prefixed && !url.pathname.endsWith(".html"));
  const prefix = counts ? url.pathname.replace(ROUTE, "") : "";
  return `${url.protocol.replace("http", "ws")}//${url.host}${prefix}/ws`;
}

/** A websocket that outlives its sockets: it greets, pings, reconnects and resends. */
class Link {
  /** @type {Status} */
  status = "connecting";
  /** @type {AstragalError | null} */
  error = null;
  /** @type {Json} */
  welcome = {};
  clockOffset = 0;
  /** The present node's is the first. */
  urls;
  /** @type {Listeners<Status>} */
  changes = new Listeners();
  /** @type {Listeners<Json>} */
  frames = new Listeners();
  resumptions = new Semaphore(RESUMING_AT_ONCE);

  /** A path may be a node's prefix or somebody's own page, so both readings are tried until one is a node. */
  #readings;
  #WebSocket;
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Map<number, {size: number, settle: (reply: Json | null) => void}>} */
  #pending = new Map();
  #lastId = 0;
  #failures = 0;
  /** Whatever comes next: a new attempt, a ping, or giving the socket up. @type {number | undefined} */
  #timer;
  #pinging = false;
  /** A page's policy, or a proxy, may let only websockets through. */
  #canPoll = false;
  #poll = new AbortController();
  #closing = new AbortController();

  /** @param {Options} options */
  constructor(options) {
    this.options = { pingInterval: 15, pingTimeout: 5, ...options };
    const addresses = [options.url ?? import.meta.url].flat();
    this.#readings = [true, false].map((prefixed) =>
      addresses.map((address) => socketUrl(address, prefixed)),
    );
    this.urls = [...new Set(this.#readings.flat())];
    this.#WebSocket = options.WebSocket ?? globalThis.WebSocket;
    if (!this.urls.length) throw new TypeError("url must name at least one node");
    if (!this.#WebSocket)
      throw new TypeError("there is no WebSocket here: pass a class as the option WebSocket");
    const { signal } = this.#closing;
    globalThis.addEventListener?.("online", () => this.#wake(), { signal });
    globalThis.document?.addEventListener("visibilitychange", () => document.hidden || this.#wake(), {
      signal,
    });
    this.#dial();
  }

  get url() {
    return this.urls[0];
  }

  /** The address of one of the present node's HTTP routes. @param {string} route */
  httpUrl(route) {
    return this.url.replace(/^ws/, "http").replace(/ws$/, route);
  }

  async token() {
    const { token } = this.options;
    return typeof token === "function" ? token() : (this.welcome.token ?? token);
  }

  async whenOpen() {
    while (this.status !== "open") {
      if (this.error) throw this.error;
      await this.changes.next();
    }
  }

  /**
   * Send a request, again and again while its outcome is unknown.
   * @param {Json} frame
   * @param {() => unknown} [before] Awaited before each sending.
   * @returns {Promise<Json>}
   */
  async request(frame, before) {
    for (let tries = 1; ; tries++) {
      await this.whenOpen();
      await before?.();
      if (this.status !== "open") continue;
      if (!this.#pinging) this.#schedule(Math.min(SLOW_REPLY, this.options.pingInterval), () => this.#ping());
      const reply = await this.#exchange(frame);
      if (!reply) continue;
      if (reply.type !== "error") return reply;
      if (!isPassing(reply)) throw refusal(reply);
      const nodeIsStuck = reply.code === "unavailable" && tries % TRIES_PER_NODE === 0;
      if (nodeIsStuck && this.urls.length > 1 && this.status === "open") this.reconnect();
      else await sleep(reply.retry_after ?? backoff(tries - 1));
    }
  }

  reconnect() {
    if (this.error) return;
    this.#hangUp();
    this.urls = [...this.urls.slice(1), this.url];
    this.#schedule(backoff(Math.floor(this.#failures++ / this.urls.length)), () => this.#tryAgain());
    if (this.status === "open") this.#setStatus("reconnecting");
  }

  /** @param {AstragalError} error */
  close(error) {
    if (this.error) return;
    this.error = error;
    this.#closing.abort();
    this.#hangUp();
    this.#setStatus("closed");
  }

  /** Firefox holds a socket back for longer after each failed handshake, up to a minute. Not so a fetch. */
  async #tryAgain() {
    const round = Math.floor(this.#failures / this.urls.length);
    if (!this.#canPoll || round % ROUNDS_IN_A_CYCLE < DIALLING_ROUNDS) return this.#dial();
    const poll = (this.#poll = new AbortController());
    this.#schedule(this.options.pingTimeout, () => this.reconnect());
    const answered = await this.#answers(poll.signal);
    if (poll.signal.aborted) return;
    if (answered) this.#dial();
    else this.reconnect();
  }

  /** Unlike the health routes, this one may be read by every page that may connect. @param {AbortSignal} signal */
  async #answers(signal) {
    try {
      return (await fetch(this.httpUrl("astragal.js"), { method: "HEAD", cache: "no-store", signal })).ok;
    } catch {
      return false;
    }
  }

  #dial() {
    const socket = (this.#socket = new this.#WebSocket(this.url));
    /** @param {(event: any) => void} handle */
    const ifCurrent = (handle) => (/** @type {any} */ event) => socket === this.#socket && handle(event);
    socket.onopen = ifCurrent(() => this.#greet(socket));
    socket.onmessage = ifCurrent(({ data }) => this.#receive(JSON.parse(data)));
    socket.onerror = ifCurrent(() => this.reconnect());
    socket.onclose = ifCurrent(({ code }) => {
      if (code === FRAME_TOO_LARGE) this.#refuseLargest();
      this.reconnect();
    });
    // Each failure allows longer, so that a very slow network gets through in the end.
    this.#schedule(this.options.pingTimeout * Math.min(1 + this.#failures / 2, 4), () => this.reconnect());
  }

  /** @param {WebSocket} socket */
  async #greet(socket) {
    const { name } = this.options;
    let token;
    try {
      token = await this.token();
    } catch (error) {
      // Once a token has worked, its source is more likely to be briefly down than wrong.
      if (this.status !== "connecting") return;
      return this.close(new AstragalError("unauthorized", `the token function failed: ${error}`));
    }
    if (socket !== this.#socket) return;
    const reply = await this.#exchange({ type: "hello", name, token });
    if (!reply) return;
    if (["unauthorized", "bad_request"].includes(reply.code)) return this.close(refusal(reply));
    if (reply.type === "error") return this.reconnect();
    if (socket !== this.#socket) return;
    this.welcome = reply;
    this.#failures = 0;
    // The other reading may be another installation, which has none of our rooms.
    const right = this.#readings.filter((urls) => urls.includes(this.url)).flat();
    this.urls = this.urls.filter((url) => right.includes(url));
    this.#ping();
    this.#setStatus("open");
    if (!this.#canPoll && (await this.#answers(this.#closing.signal))) this.#canPoll = true;
  }

  /** @param {Json} frame @returns {Promise<Json | null>} The reply, or null if the socket was lost. */
  #exchange(frame) {
    const id = ++this.#lastId;
    const text = JSON.stringify({ ...frame, id });
    return new Promise((settle) => {
      this.#pending.set(id, { size: text.length, settle });
      if (this.#socket?.readyState === this.#WebSocket.OPEN) this.#socket.send(text);
    });
  }

  /** @param {Json} frame */
  #receive(frame) {
    this.#pinging = false;
    this.#schedule(this.options.pingInterval, () => this.#ping());
    this.frames.call(frame);
    this.#pending.get(frame.id)?.settle(frame);
    this.#pending.delete(frame.id);
  }

  async #ping() {
    this.#pinging = true;
    this.#schedule(this.options.pingTimeout, () => this.reconnect());
    const sent = Date.now();
    const reply = await this.#exchange({ type: "ping" });
    if (reply?.at) this.clockOffset = reply.at - (sent + Date.now()) / 2000;
  }

  /** A phone that slept may hold a dead socket, or be far into a wait. */
  #wake() {
    if (this.status === "open") {
      this.#ping();
      this.#schedule(Math.min(SLOW_REPLY, this.options.pingTimeout), () => this.reconnect());
    } else {
      this.#hangUp();
      this.#failures = Math.min(this.#failures, DIALLING_ROUNDS * this.urls.length);
      this.#tryAgain();
    }
  }

  /** Sending it again would only lose the next socket too. */
  #refuseLargest() {
    const [largest] = [...this.#pending.values()].sort((a, b) => b.size - a.size);
    largest?.settle({
      type: "error",
      code: "bad_request",
      message: "the request is too large for the server",
    });
  }

  #hangUp() {
    clearTimeout(this.#timer);
    this.#poll.abort();
    const socket = this.#socket;
    this.#socket = null;
    socket?.close();
    for (const { settle } of this.#pending.values()) settle(null);
    this.#pending.clear();
  }

  /** @param {number} seconds @param {() => void} then */
  #schedule(seconds, then) {
    clearTimeout(this.#timer);
    this.#timer = after(seconds, then);
  }

  /** @param {Status} status */
  #setStatus(status) {
    this.status = status;
    this.changes.call(status);
  }
}

/**
 * Connect and say hello. From then on the client reconnects by itself until it is closed.
 * @param {Options} [options]
 * @returns {Promise<Client>}
 */
export async function connect(options = {}) {
  const link = new Link(options);
  const { timeout = 10 } = options;
  const giveUp = () =>
    link.close(new AstragalError("unreachable", `no answer from ${link.url} in ${timeout} s`));
  const deadline = Number.isFinite(timeout) ? after(timeout, giveUp) : undefined;
  await link.whenOpen().finally(() => clearTimeout(deadline));
  return new Client(link);
}

/**
 * @typedef {object} Membership What a client may do to its rooms, and its user may not.
 * @property {Room} room
 * @property {(frame: Json) => void} receive
 * @property {() => void} resume
 * @property {() => void} end
 * @property {(entropy: string) => void} seatedWith
 */

/** One player's connection, made by `connect`. */
export class Client {
  #link;
  /** @type {Map<string, Membership>} */
  #memberships = new Map();
  #salt = randomText();

  /** @param {Link} link */
  constructor(link) {
    this.#link = link;
    // Frames are applied as they arrive, replies too, so that no push overtakes a reply.
    link.frames.add((frame) => {
      const membership = this.#memberships.get(frame.room);
      if (membership) membership.receive(frame);
      else if (frame.type === "joined" && "id" in frame && !movedTo(frame, this.player))
        new Room(link, this.#memberships, frame);
    });
    link.changes.add((status) => {
      const all = [...this.#memberships.values()];
      const isOver = (/** @type {Membership} */ { room }) => Number(room.state.room.status === "finished");
      if (status === "open") all.sort((a, b) => isOver(a) - isOver(b)).forEach(({ resume }) => resume());
      else if (status === "closed") all.forEach(({ end }) => end());
    });
  }

  /** @returns {string} */
  get player() {
    return this.#link.welcome.player;
  }

  /** @returns {string} */
  get name() {
    return this.#link.welcome.name;
  }

  /** Keep it, and give it to `connect` to be the same player again. @returns {string} */
  get token() {
    return this.#link.welcome.token;
  }

  get status() {
    return this.#link.status;
  }

  /** Why the client is closed, or null. */
  get error() {
    return this.#link.error;
  }

  /** @param {(status: Status) => void} listener @returns {() => void} A function that stops it. */
  onStatus(listener) {
    return this.#link.changes.add(listener);
  }

  /** The server's Unix time. */
  now() {
    return Date.now() / 1000 + this.#link.clockOffset;
  }

  /**
   * @param {string} game
   * @param {Json} [options]
   * @param {{as?: "player" | "spectator", reserve?: (string | null)[], key?: string}} [how]
   */
  async create(game, options = {}, { as, reserve, key } = {}) {
    const entropy = randomText();
    const request = { type: "create", game, options, as, reserve, key: key ?? randomText(), entropy };
    const { room, seatedWith } = await this.#enter(request);
    // A caller's own key may have made the room earlier, with other entropy.
    if (room.seat !== null && key === undefined) seatedWith(entropy);
    return room;
  }

  /**
   * @param {string} game
   * @param {Json} [options]
   * @param {{follow?: boolean}} [how] With `follow` you may be moved to another who waits, and the `Room`
   *   then becomes that room.
   */
  async quickplay(game, options = {}, { follow } = {}) {
    const request = { type: "quickplay", game, options, follow, key: randomText(), entropy: randomText() };
    let sendings = 0;
    const { room, seatedWith } = await this.#enter(request, () => sendings++);
    // Otherwise this player may have been waiting there already, on an earlier request's entropy.
    if (sendings === 1 && room.state.room.status !== "waiting") seatedWith(request.entropy);
    return room;
  }

  /**
   * Join a room, or take a seat in one that you are watching: that gives the same `Room` again.
   * @param {string} room Its id, its link or its short code.
   * @param {{as?: "player" | "spectator", history?: boolean}} [how] With `history`, `room.history`
   *   also holds the updates from before joining, up to the last 1,000.
   */
  async join(room, { as, history = false } = {}) {
    const id = (/\/r\/([^/?#]+)\/?\s*([?#]|$)/.exec(room)?.[1] ?? room).trim().toLowerCase();
    const code = id.replace(/[\s-]/g, "");
    const where = /^[0-9a-z]{6}$/.test(code) ? { code } : { room: id };
    const known = new Map(this.#memberships);
    const { seq, version } = known.get(id)?.room ?? {};
    const from = history ? { since: 0 } : { since: seq, version };
    // Look first: only then is it known whether the seat is taken with this entropy or was ours already.
    const looked = await this.#enter({ type: "join", ...where, as: "spectator", ...from }).then(
      (membership) => membership.room,
      (error) => {
        // A private room, in which we have no seat yet.
        if (error.code !== "forbidden" || as === "spectator") throw error;
      },
    );
    if (looked) {
      const mayBeFree = as === "player" || looked.state.room.status === "waiting";
      if (as === "spectator" || looked.seat !== null || !mayBeFree) return looked;
    }
    const target = looked
      ? { room: looked.id, since: looked.seq, version: looked.version }
      : { ...where, ...from };
    // The same for each join of a room, as any of several at once may be the one that takes the seat.
    const entropy = hex(sha256(new TextEncoder().encode(this.#salt + (looked?.id ?? id)))).slice(0, 32);
    try {
      const { room: entered, seatedWith } = await this.#enter({ type: "join", ...target, as, entropy });
      if (entered.seat !== null) seatedWith(entropy);
      return entered;
    } catch (error) {
      if (looked && !known.has(looked.id)) await looked.leave().catch(() => {});
      throw error;
    }
  }

  /**
   * One page of the lobby.
   * @param {{game?: string, status?: string, cursor?: string}} [filter]
   * @returns {Promise<{rooms: Listing[], cursor: string | null}>}
   */
  async rooms(filter = {}) {
    const { rooms, cursor } = await this.#link.request({ ...filter, type: "rooms" });
    return { rooms, cursor };
  }

  /** @returns {Promise<{name: string, options: Json, actions: Json, bot_levels: string[]}[]>} The `Json` is JSON Schema. */
  async games() {
    return (await this.#link.request({ type: "games" })).games;
  }

  /** Change a guest's name, for the seats taken from now on. @param {string} name */
  async rename(name) {
    // Only a hello gives a name. Trying it on a second connection keeps this one safe from a refusal.
    (
      await connect({ ...this.#link.options, url: this.#link.urls, timeout: 10, name, token: this.token })
    ).close();
    this.#link.options.name = name;
    this.#link.reconnect();
    await this.#link.whenOpen();
  }

  /** Disconnect for good. Seats are kept. */
  close() {
    this.#link.close(new AstragalError("closed", "the client is closed"));
  }

  /** @param {Json} request @param {() => unknown} [beforeSending] @returns {Promise<Membership>} */
  async #enter(request, beforeSending) {
    const joined = await this.#link.request(request, beforeSending);
    const other = movedTo(joined, this.player);
    if (other) {
      const membership = await this.#enter({ type: "join", room: other, as: "spectator", since: 0 });
      // The request's entropy went into the room that was left behind.
      return { ...membership, seatedWith: () => {} };
    }
    const membership = this.#memberships.get(joined.room);
    if (!membership) throw new AstragalError("no_room", `room ${joined.room} is gone`);
    return membership;
  }
}

/** A room that the client is in, kept up to date. */
export class Room {
  /** @type {State} */
  state;
  /** The updates seen so far, oldest first. @type {Entry[]} */
  history;
  /** @type {Presence} */
  presence = { online: [], spectators: 0 };

  #link;
  #memberships;
  /** @type {Listeners<Update>} */
  #updates = new Listeners();
  /** @type {Listeners<Presence>} */
  #presences = new Listeners();
  /** @type {Listeners<AstragalError>} */
  #departures = new Listeners();
  /** Wakes the iterators. @type {Listeners<void>} */
  #changes = new Listeners();
  /** @type {RoomEvent[]} */
  #events = [];
  #eventsRead = 0;
  /** @type {"inside" | "leaving" | "outside"} */
  #standing = "inside";
  /** @type {Promise<unknown>} */
  #lastAction = Promise.resolve();
  /** @type {Promise<unknown> | null} */
  #resuming = null;
  /** The entropy of our own accepted actions, by `seq`. @type {Map<number, string>} */
  #sent = new Map();
  /** The entropy of our requests that took a seat. @type {Set<string>} */
  #seatedWith = new Set();
  #commitment;

  /** @param {Link} link @param {Map<string, Membership>} memberships @param {Json} joined */
  constructor(link, memberships, joined) {
    this.#link = link;
    this.#memberships = memberships;
    /** @type {string} */
    this.id = joined.room;
    /** @type {number} */
    this.seq = joined.seq;
    /** @type {string} */
    this.version = joined.version;
    this.state = joined.state;
    this.history = joined.updates ?? [];
    this.#commitment = this.state.room.commitment;
    memberships.set(this.id, {
      room: this,
      receive: (frame) => this.#receive(frame),
      resume: () => this.#resume(),
      end: () => this.#end(),
      seatedWith: (entropy) => this.#seatedWith.add(entropy),
    });
    this.onUpdate(({ events, reset }) => {
      this.#events.push(...(reset ? [{ type: "room:reset" }] : events));
      this.#changes.call();
    });
  }

  /** Your seat, or null if you are watching. */
  get seat() {
    const seat = this.state.room.seats.findIndex((taken) => taken?.player === this.#link.welcome.player);
    return seat < 0 ? null : seat;
  }

  /** Hear of every update, once and in order. @param {(update: Update) => void} listener */
  onUpdate(listener) {
    return this.#updates.add(listener);
  }

  /** Hear of events of one type, such as `victory`. @param {string} type @param {(event: RoomEvent) => void} listener */
  on(type, listener) {
    return this.onUpdate(({ events }) => events.forEach((event) => event.type === type && listener(event)));
  }

  /** Each event not yet read since joining, until the room is left or gone or the client closed. */
  async *events() {
    let position = this.#eventsRead;
    do {
      while (position < this.#events.length) {
        this.#eventsRead = Math.max(this.#eventsRead, position + 1);
        yield this.#events[position++];
      }
    } while (await this.#waitFor(() => position < this.#events.length));
  }

  /** The state now, then the newest each time it has changed; the last is the finished room's. */
  async *states() {
    for (;;) {
      const { state } = this;
      yield state;
      if (state.room.status === "finished" || !(await this.#waitFor(() => this.state !== state))) return;
    }
  }

  /** @param {(presence: Presence) => void} listener */
  onPresence(listener) {
    return this.#presences.add(listener);
  }

  /** Hear that the room has expired, or is private and has put you out. @param {(why: AstragalError) => void} listener */
  onGone(listener) {
    return this.#departures.add(listener);
  }

  /**
   * Send an action, which is played at most once however often it has to be sent.
   * @param {Action} action
   * @returns {Promise<Entry>} Its update, once that is stored and `state` includes it.
   */
  act(action) {
    const result = this.#lastAction.then(() => this.#send(action));
    this.#lastAction = result.catch(() => {});
    return result;
  }

  /** The game's actions that you may play now, or null if it does not say. @returns {Promise<Action[] | null>} */
  async legal() {
    return (await this.#link.request({ type: "legal", room: this.id }, () => this.#resuming)).actions;
  }

  /** Six characters to read out, which `join` takes while the room waits. @returns {Promise<string>} */
  async code() {
    return (await this.#link.request({ type: "code", room: this.id })).code;
  }

  /** Stop the updates. The seat is freed only if the room is still waiting. */
  async leave() {
    if (this.#standing === "outside") return;
    this.#standing = "leaving";
    try {
      // Quickplay may move us meanwhile.
      for (let room; room !== this.id;) {
        room = this.id;
        await this.#link.request({ type: "leave", room }, () => this.#resuming);
      }
    } catch (error) {
      if (this.#standing === "leaving") this.#standing = "inside";
      this.#resume();
      throw error;
    }
    this.#end();
  }

  /** The room's whole public record. @returns {Promise<RoomRecord>} */
  async record() {
    const address = this.#link.httpUrl(`api/rooms/${this.id}/record`);
    // Only a private room is sent the token, as that costs a page on another site a preflight.
    let token = this.state.room.options.private ? await this.#link.token() : undefined;
    let page = await fetchJson(address, token).catch(async (error) => {
      if (token || !["unauthorized", "forbidden"].includes(error.code)) throw error;
      token = await this.#link.token();
      return fetchJson(address, token);
    });
    const updates = page.updates;
    while (page.next !== null) {
      page = await fetchJson(`${address}?since=${page.next}`, token);
      updates.push(...page.updates);
    }
    return { ...page, updates };
  }

  /** Check a finished room's dice, and that its record agrees with what this client saw and sent. */
  async checkDice() {
    const sent = { entropy: this.#sent, seatedWith: [...this.#seatedWith] };
    return checkDice(await this.record(), { commitment: this.#commitment, updates: this.history, ...sent });
  }

  /** @param {() => boolean} hasNews @returns {Promise<boolean>} False if there will never be any. */
  async #waitFor(hasNews) {
    while (!hasNews() && this.#standing !== "outside") await this.#changes.next();
    const { error } = this.#link;
    if (!hasNews() && error && error.code !== "closed") throw error;
    return hasNews();
  }

  #end() {
    if (this.#standing !== "outside") this.#memberships.delete(this.id);
    this.#standing = "outside";
    this.#changes.call();
  }

  /** @param {Action} action */
  async #send(action) {
    const entropy = action.type === "chat" ? undefined : randomText();
    const request = { type: "act", room: this.id, action, key: randomText(), seen: this.seq, entropy };
    const { seq } = await this.#link.request(request, () => this.#resuming);
    if (request.room !== this.id) return { seq, events: [] };
    if (entropy) this.#sent.set(seq, entropy);
    if (this.seq < seq) await this.#resume();
    return this.history.findLast((entry) => entry.seq === seq) ?? { seq, events: [] };
  }

  #resume() {
    return (this.#resuming ??= this.#askToResume().finally(() => (this.#resuming = null)));
  }

  /** Actions wait for this. It never follows a `leave`, which it would undo. */
  async #askToResume() {
    // A seated player gets their seat back whatever `as` says, and a watcher must not be given one.
    const join = () =>
      this.#standing === "inside" &&
      this.#link.request({
        type: "join",
        room: this.id,
        as: "spectator",
        since: this.seq,
        version: this.version || undefined,
      });
    for (let tries = 0; ; tries++) {
      const error = await this.#link.resumptions.run(join).catch((refused) => refused);
      if (!error && this.#isMoving && this.#standing === "inside") continue;
      if (!error || this.#link.error) return;
      if (["no_room", "forbidden"].includes(error.code)) return this.#depart(error);
      if (error.code !== "too_many") return void after(SLOW_REPLY, () => this.#resume());
      // The server counts joins in flight too, even those of finished rooms.
      await sleep(backoff(tries));
    }
  }

  /** @param {Json} frame */
  #receive(frame) {
    const other = this.state.room.status === "waiting" && movedTo(frame, this.#link.welcome.player);
    if (other) {
      this.#move(other);
    } else if (frame.type === "update") {
      const wasSeated = this.seat !== null;
      if (frame.seq === this.seq + 1)
        this.#apply({ seq: frame.seq, events: frame.events, state: frame.state }, frame.version);
      // A private room falls silent for one who loses their seat: only asking shows that we are out.
      if (frame.seq > this.seq || (wasSeated && this.seat === null)) this.#resume();
    } else if (frame.type === "joined") {
      this.#rejoin(frame);
    } else if (frame.type === "presence") {
      this.presence = { online: frame.online, spectators: frame.spectators };
      this.#presences.call(this.presence);
    } else if (frame.type === "gone") {
      this.#depart(new AstragalError("no_room", `room ${this.id} has expired`));
    }
  }

  /** @param {AstragalError} why */
  #depart(why) {
    this.#end();
    this.#departures.call(why);
  }

  /** Resume the other room from its beginning. Until that comes, `state` is still the waiting room's. @param {string} id */
  #move(id) {
    this.#memberships.get(id)?.end();
    this.#memberships.set(id, /** @type {Membership} */ (this.#memberships.get(this.id)));
    this.#memberships.delete(this.id);
    Object.assign(this, { id, seq: 0, version: "", history: [] });
    [this.#sent, this.#seatedWith].forEach((sent) => sent.clear());
    this.#resume();
  }

  get #isMoving() {
    return this.state.room.id !== this.id;
  }

  /** @param {Json} joined */
  #rejoin({ seq, version, state, updates = [], reset }) {
    if (this.#isMoving) {
      this.state = state;
      this.#commitment = state.room.commitment;
      this.#updates.call({ seq: 0, events: [{ type: "room:moved" }], state });
    }
    /** @type {Entry[]} */
    const missed = updates.filter((/** @type {Entry} */ entry) => entry.seq > this.seq);
    if (reset || missed.length < seq - this.seq) {
      if (reset) [this.#sent, this.#seatedWith].forEach((sent) => sent.clear());
      Object.assign(this, { seq, version, state, history: missed });
      return this.#updates.call({ seq, events: [], state, reset: true });
    }
    const oldest = this.history[0]?.seq ?? this.seq + 1;
    this.history.unshift(...updates.filter((/** @type {Entry} */ entry) => entry.seq < oldest));
    if (seq >= this.seq) this.state = state;
    for (const entry of missed) this.#apply({ ...entry, state: entry.seq === seq ? state : {} }, version);
  }

  /** @param {Update} update @param {string} version */
  #apply(update, version) {
    this.seq = update.seq;
    this.version = version;
    this.state = { ...this.state, ...update.state };
    this.history.push({ seq: update.seq, events: update.events });
    this.#updates.call(update);
  }
}

/** @param {string} address @param {string} [token] @returns {Promise<any>} */
async function fetchJson(address, token) {
  // Older browsers would take the token along to wherever a redirect leads.
  /** @type {RequestInit} */
  const signed = token ? { headers: { Authorization: `Bearer ${token}` }, redirect: "error" } : {};
  for (let tries = 0; tries < 6; tries++) {
    const response = await fetch(address, { ...signed, signal: AbortSignal.timeout(15_000) }).catch(
      () => null,
    );
    const body = await response?.json().catch(() => null);
    if (body && response?.ok) return body;
    if (body?.code && !isPassing(body)) throw refusal(body);
    await sleep(backoff(tries));
  }
  throw new AstragalError("unreachable", `no answer from ${address}`);
}

/** @type {Record<string, Json>} */
const UR_DICE = { finkel: { dice: 4, zero_rolls: 0 }, masters: { dice: 3, zero_rolls: 4 } };

/** @param {string} message */
const badDice = (message) => new AstragalError("bad_dice", message);

/**
 * Check a finished room's record: the seed fits the commitment, and every draw of an Ur match follows from
 * the seed and the players' entropy. Throws `bad_dice`, naming the first thing that is wrong, or `no_seed`.
 * @param {RoomRecord} record
 * @param {{commitment?: string, updates?: Entry[], entropy?: Map<number, string>, seatedWith?: string[]}} [seen]
 *   What a client saw live, the entropy of its actions by `seq`, and that of the requests that took its seat.
 * @returns {{draws: number}} How many draws were recomputed: none for a game other than Ur.
 */
export function checkDice(record, seen = {}) {
  const events = record.updates.flatMap((update) => update.events);
  const revealed = events.find((event) => event.type === "finished")?.seed;
  if (!revealed) throw new AstragalError("no_seed", "the room has not revealed its seed");
  if (!/^[0-9a-f]{64}$/.test(revealed)) throw badDice("the seed is not 32 bytes of hex");
  const seed = Uint8Array.from(revealed.match(/../g), (/** @type {string} */ pair) => parseInt(pair, 16));
  if (hex(sha256(seed)) !== record.room.commitment) throw badDice("the seed does not fit the commitment");
  checkAgainstSeen(record, seen);
  if (record.room.game !== "ur") return { draws: 0 };

  const { rules, gear } = record.room.options;
  const { dice: count, zero_rolls: blankWorth } = UR_DICE[rules] ?? rules;
  let mix = new Uint8Array(32);
  let draws = 0;
  /** @param {RoomEvent} event @param {number} below A power of two up to 256, so the last byte decides. */
  const draw = (event, below) => {
    if (event.draw !== draws) throw badDice(`draw ${draws} is missing: the next is numbered ${event.draw}`);
    return hmac(seed, concat(mix, bigEndian(draws++)))[31] % below;
  };
  for (const event of events) {
    if (event.type === "entropy") {
      mix = sha256(concat(mix, new TextEncoder().encode(event.value)));
    } else if (event.type === "game_started" && (event.draw ?? null) !== null) {
      if (draw(event, 2) !== event.first)
        throw badDice(`draw ${event.draw} gives the other side the first move`);
    } else if (event.type === "rolled") {
      const bits = draw(event, 2 ** count);
      const dice = Array.from({ length: count }, (_, die) => (bits >> die) & 1);
      if (`${dice}` !== `${event.dice.map(Number)}`)
        throw badDice(`draw ${event.draw} gives ${dice}, not ${event.dice}`);
      // With gear, a charm may give a blank throw a worth.
      const worth = dice.reduce((sum, die) => sum + die) || (gear ? event.roll : blankWorth);
      if (event.roll !== worth) throw badDice(`draw ${event.draw} is worth ${worth}, not ${event.roll}`);
    }
  }
  return { draws };
}

/** @param {RoomRecord} record @param {NonNullable<Parameters<typeof checkDice>[1]>} seen */
function checkAgainstSeen({ room, updates }, seen) {
  if ((seen.commitment ?? room.commitment) !== room.commitment) {
    throw badDice("the record's commitment is not the one shown during play");
  }
  const gap = updates.findIndex((update, index) => update.seq !== index + 1);
  if (gap >= 0) throw badDice(`update ${gap + 1} is missing from the record`);
  const types = room.game === "ur" ? ["entropy", "game_started", "rolled"] : ["entropy"];
  /** @param {Entry | undefined} update */
  const chance = (update) =>
    JSON.stringify(
      update?.events
        .filter(({ type }) => types.includes(type))
        .map(({ type, seat, value, draw, first, dice, roll }) => [
          type,
          seat,
          value,
          draw,
          first,
          dice,
          roll,
        ]),
    );
  for (const live of seen.updates ?? []) {
    // Chat can go on after the end, and after the record was fetched.
    const later = live.seq > updates.length && !live.events.some(({ type }) => type === "finished");
    if (!later && chance(live) !== chance(updates[live.seq - 1])) {
      throw badDice(`update ${live.seq} of the record is not what was shown during play`);
    }
  }
  const end = updates.findIndex(({ events }) => events.some(({ type }) => type === "finished")) + 1;
  /** @param {Entry} update @param {string} value */
  const holds = ({ events }, value) =>
    events.some((event) => event.type === "entropy" && event.value === value);
  for (const [seq, value] of seen.entropy ?? []) {
    if (seq <= end && !holds(updates[seq - 1], value)) {
      throw badDice(`update ${seq} of the record lacks the entropy that this client sent`);
    }
  }
  if (seen.seatedWith?.some((value) => !updates.some((update) => holds(update, value)))) {
    throw badDice("the record lacks the entropy with which this client took its seat");
  }
}

// SHA-256 (FIPS 180-4) and HMAC are written out because pages served over plain http have no crypto.subtle.

/** @type {number[]} */
const PRIMES = [];
for (let n = 2; PRIMES.length < 64; n++) if (PRIMES.every((prime) => n % prime)) PRIMES.push(n);
const fractionBits = (/** @type {number} */ root) => ((root % 1) * 2 ** 32) | 0;
const FIRST_HASH = PRIMES.slice(0, 8).map(Math.sqrt).map(fractionBits);
const ROUND_CONSTANTS = PRIMES.map(Math.cbrt).map(fractionBits);
const rotate = (/** @type {number} */ word, /** @type {number} */ by) => (word >>> by) | (word << (32 - by));

/** @param {Uint8Array} message */
function sha256(message) {
  const zeros = new Uint8Array(63 - ((message.length + 8) % 64));
  const blocks = new DataView(concat(message, [0x80], zeros, bigEndian(message.length * 8)).buffer);
  const words = new Int32Array(64);
  let hash = FIRST_HASH;
  for (let start = 0; start < blocks.byteLength; start += 64) {
    let [a, b, c, d, e, f, g, h] = hash;
    for (let i = 0; i < 64; i++) {
      if (i < 16) {
        words[i] = blocks.getInt32(start + i * 4);
      } else {
        const [x, y] = [words[i - 15], words[i - 2]];
        const stirred =
          (rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3)) + (rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10));
        words[i] = words[i - 16] + words[i - 7] + stirred;
      }
      const choice = (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g));
      const majority = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      const carried = h + choice + ROUND_CONSTANTS[i] + words[i];
      [a, b, c, d, e, f, g, h] = [(carried + majority) | 0, a, b, c, (d + carried) | 0, e, f, g];
    }
    hash = [a, b, c, d, e, f, g, h].map((word, i) => (word + hash[i]) | 0);
  }
  return Uint8Array.from(hash.flatMap((word) => [word >>> 24, word >>> 16, word >>> 8, word]));
}

/** @param {Uint8Array} key At most 64 bytes. @param {Uint8Array} message */
function hmac(key, message) {
  const padded = concat(key, new Uint8Array(64 - key.length));
  const masked = (/** @type {number} */ mask) => padded.map((byte) => byte ^ mask);
  return sha256(concat(masked(0x5c), sha256(concat(masked(0x36), message))));
}

/** @param {Iterable<number>[]} parts */
function concat(...parts) {
  return Uint8Array.from(parts.flatMap((part) => [...part]));
}

/** @param {number} number */
function bigEndian(number) {
  const bytes = new Uint8Array(8);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(number));
  return bytes;
}

/** @param {Uint8Array} bytes */
function hex(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
