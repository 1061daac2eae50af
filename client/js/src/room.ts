import { randomText } from "./bytes.ts";
import { checkDice } from "./dice.ts";
import { AstragalError } from "./errors.ts";
import type { Review, TournamentView } from "./games.ts";
import { fetchJson } from "./http.ts";
import type { Link } from "./link.ts";
import { Listeners } from "./listeners.ts";
import type {
  Action,
  Entry,
  Game,
  Json,
  Presence,
  RoomEvent,
  RoomRecord,
  Seat,
  State,
  Update,
} from "./types.ts";
import { after, backoff, type Queues, sleep, SLOW_REPLY } from "./waiting.ts";

/** What a client may do to its rooms, and its user may not. */
export interface Membership {
  room: Room<any>;
  receive(frame: Json): void;
  resume(): void;
  /** Count a join. One with a signal counts until that is aborted. */
  hold(name?: string, signal?: AbortSignal): void;
  leave(): Promise<void>;
  end(): void;
  seatedWith(entropy: string): void;
}

/** A room that the client is in, kept up to date. */
export class Room<G extends Game = Game> {
  id: string;
  seq: number;
  version: string;
  state: State<G>;
  /** The updates seen so far, oldest first. */
  history: Entry[];
  presence: Presence = { online: [], spectators: 0 };

  #link;
  #memberships;
  #queues;
  #join;
  /** The joins that keep the client here, each by its signal if it has one. */
  #holders = new Set<AbortSignal | undefined>();
  /** The id or code of the latest join, behind which a `leave` queues. */
  #joinedAs: string | undefined;
  #updates = new Listeners<Update<any>>();
  #presences = new Listeners<Presence>();
  #departures = new Listeners<AstragalError>();
  /** Wakes the iterators. */
  #changes = new Listeners<void>();
  #events: RoomEvent[] = [];
  #eventsRead = 0;
  #standing: "inside" | "leaving" | "outside" = "inside";
  #lastAction: Promise<unknown> = Promise.resolve();
  #resuming: Promise<unknown> | null = null;
  /** The entropy of our own accepted actions, by `seq`. */
  #sent = new Map<number, string>();
  /** The entropy of our requests that took a seat. */
  #seatedWith = new Set<string>();
  #commitment;

  constructor(
    link: Link,
    memberships: Map<string, Membership>,
    queues: Queues,
    join: (id: string) => Promise<Room<any>>,
    joined: Json,
  ) {
    this.#link = link;
    this.#memberships = memberships;
    this.#queues = queues;
    this.#join = join;
    this.id = joined.room;
    this.seq = joined.seq;
    this.version = joined.version;
    this.state = joined.state;
    this.history = joined.updates ?? [];
    this.#commitment = this.state.room.commitment;
    memberships.set(this.id, {
      room: this,
      receive: (frame) => this.#receive(frame),
      resume: () => this.#resume(),
      hold: (name, signal) => this.#hold(name, signal),
      leave: () => this.#leave(),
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

  /** Hear of every update, once and in order. */
  onUpdate(listener: (update: Update<G>) => void) {
    return this.#updates.add(listener);
  }

  /** Hear of events of one type, such as `victory`. */
  on(type: string, listener: (event: RoomEvent) => void) {
    return this.onUpdate(({ events }) => events.forEach((event) => event.type === type && listener(event)));
  }

  /** Each event not yet read since joining, until the room is left or gone or the client closed. */
  async *events(): AsyncGenerator<RoomEvent, void> {
    let position = this.#eventsRead;
    do {
      while (position < this.#events.length) {
        this.#eventsRead = Math.max(this.#eventsRead, position + 1);
        yield this.#events[position++];
      }
    } while (await this.#waitFor(() => position < this.#events.length));
  }

  /** The state now, then the newest each time it has changed; the last is the finished room's. */
  async *states(): AsyncGenerator<State<G>, void> {
    for (;;) {
      const { state } = this;
      yield state;
      if (state.room.status === "finished" || !(await this.#waitFor(() => this.state !== state))) return;
    }
  }

  /**
   * In a tournament: each of your matches as it comes, with you seated, until the tournament is over.
   * A match is left once it has finished and you ask for the next.
   */
  async *matches<Played extends Game = Game>(): AsyncGenerator<Room<Played>, void> {
    const played = new Set<string | null>();
    const due = () =>
      (this.state.game as TournamentView | null)?.pairings.find(
        ({ seats, room, result }) => !result && seats.includes(this.seat!) && !played.has(room),
      )?.room;
    while (await this.#waitFor(() => Boolean(this.state.room.result || due()))) {
      const id = due();
      if (this.state.room.result || !id) return;
      played.add(id);
      const match = await this.#join(id).catch((error) => {
        // It was deleted, and the tournament will hear of that.
        if (error.code !== "no_room") throw error;
      });
      if (!match) continue;
      yield match;
      if (match.state.room.result) await match.leave();
    }
  }

  onPresence(listener: (presence: Presence) => void) {
    return this.#presences.add(listener);
  }

  /** Hear that the room has expired or was deleted, or is private and has put you out. */
  onGone(listener: (why: AstragalError) => void) {
    return this.#departures.add(listener);
  }

  /**
   * Send an action, which is played at most once however often it has to be sent.
   * @returns Its update, once that is stored and `state` includes it.
   */
  act(action: G["action"]): Promise<Entry> {
    const result = this.#lastAction.then(() => this.#send(action));
    this.#lastAction = result.catch(() => {});
    return result;
  }

  /** The game's actions that you may play now, or null if it does not say. */
  async legal(): Promise<G["action"][] | null> {
    return (await this.#link.request({ type: "legal", room: this.id }, () => this.#resuming)).actions;
  }

  /** Six characters to read out, which `join` takes while the room waits. */
  async code(): Promise<string> {
    return (await this.#link.request({ type: "code", room: this.id })).code;
  }

  /**
   * Stop the updates. The seat is freed only if the room is still waiting.
   * It undoes the joins that have resolved: if another is under way, the client stays.
   */
  leave(): Promise<void> {
    this.#holders.clear();
    return this.#leaveUnlessHeld();
  }

  /** The room's whole public record. */
  async record(): Promise<RoomRecord> {
    let page = await this.#fetch("record");
    const updates = page.updates;
    while (page.next !== null) {
      page = await this.#fetch(`record?since=${page.next}`);
      updates.push(...page.updates);
    }
    return { ...page, updates };
  }

  /** What each move of a finished game of Ur gave away, and how lucky each seat was. */
  review(): Promise<Review> {
    return this.#fetch("review");
  }

  /** Check a finished room's dice, and that its record agrees with what this client saw and sent. */
  async checkDice() {
    const sent = { entropy: this.#sent, seatedWith: [...this.#seatedWith] };
    return checkDice(await this.record(), { commitment: this.#commitment, updates: this.history, ...sent });
  }

  async #fetch(part: string) {
    const address = this.#link.httpUrl(`api/rooms/${this.id}/${part}`);
    // Only a private room is sent the token, as that costs a page on another site a preflight.
    const token = this.state.room.options.private ? await this.#link.token() : undefined;
    return fetchJson(address, token).catch(async (error) => {
      if (token || !["unauthorized", "forbidden"].includes(error.code)) throw error;
      return fetchJson(address, await this.#link.token());
    });
  }

  #hold(name?: string, signal?: AbortSignal) {
    this.#joinedAs = name;
    this.#holders.add(signal);
    const release = () => {
      this.#holders.delete(signal);
      // Not at once: an effect that runs again joins right after its clean-up, and must keep its seat.
      queueMicrotask(() => this.#leaveUnlessHeld().catch(() => {}));
    };
    if (signal?.aborted) release();
    else signal?.addEventListener("abort", release);
  }

  #leaveUnlessHeld() {
    return this.#queues.run(this.#joinedAs ?? this.id, async () => {
      if (!this.#holders.size) await this.#leave();
    });
  }

  async #leave() {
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

  /** @returns False if there will never be any. */
  async #waitFor(hasNews: () => boolean): Promise<boolean> {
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

  async #send(action: Action) {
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

  #receive(frame: Json) {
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
      this.#depart(new AstragalError("no_room", `room ${this.id} has expired or was deleted`));
    }
  }

  #depart(why: AstragalError) {
    this.#end();
    this.#departures.call(why);
  }

  /** Resume the other room from its beginning. Until that comes, `state` is still the waiting room's. */
  #move(id: string) {
    this.#memberships.get(id)?.end();
    this.#memberships.set(id, this.#memberships.get(this.id)!);
    this.#memberships.delete(this.id);
    Object.assign(this, { id, seq: 0, version: "", history: [] });
    [this.#sent, this.#seatedWith].forEach((sent) => sent.clear());
    this.#resume();
  }

  get #isMoving() {
    return this.state.room.id !== this.id;
  }

  #rejoin({ seq, version, state, updates = [], reset }: Json) {
    if (this.#isMoving) {
      this.state = state;
      this.#commitment = state.room.commitment;
      this.#updates.call({ seq: 0, events: [{ type: "room:moved" }], state });
    }
    const missed: Entry[] = updates.filter((entry: Entry) => entry.seq > this.seq);
    if (reset || missed.length < seq - this.seq) {
      if (reset) [this.#sent, this.#seatedWith].forEach((sent) => sent.clear());
      Object.assign(this, { seq, version, state, history: missed });
      return this.#updates.call({ seq, events: [], state, reset: true });
    }
    const oldest = this.history[0]?.seq ?? this.seq + 1;
    this.history.unshift(...updates.filter((entry: Entry) => entry.seq < oldest));
    if (seq >= this.seq) this.state = state;
    for (const entry of missed) this.#apply({ ...entry, state: entry.seq === seq ? state : {} }, version);
  }

  #apply(update: Update<G>, version: string) {
    this.seq = update.seq;
    this.version = version;
    this.state = { ...this.state, ...update.state };
    this.history.push({ seq: update.seq, events: update.events });
    this.#updates.call(update);
  }
}

/** Where quickplay has moved the player, if a `joined` or an `update` says that it has. */
export function movedTo({ state }: Json, player: string): string | null {
  if (state?.room?.result?.how !== "merged" || state.game) return null;
  return state.room.seats.some((seat: Seat | null) => seat?.player === player) ? state.room.next : null;
}
