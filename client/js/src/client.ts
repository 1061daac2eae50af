import { isCode, roomName } from "./addresses.ts";
import { hex, randomText } from "./bytes.ts";
import { AstragalError } from "./errors.ts";
import { fetchJson, query, route } from "./http.ts";
import { Link } from "./link.ts";
import type { KeptGear, Leaderboard, MyRoom, Notice, Profile } from "./players.ts";
import { type Membership, movedTo, Room } from "./room.ts";
import { sha256 } from "./sha256.ts";
import type { Game, GameInfo, Joining, Json, Listing, Options, Role, RoomStatus, Status } from "./types.ts";
import { after, Queues } from "./waiting.ts";

/** Connect and say hello. From then on the client reconnects by itself until it is closed. */
export async function connect(options: Options = {}): Promise<Client> {
  const link = new Link(options);
  const { timeout = 10 } = options;
  const giveUp = () =>
    link.close(new AstragalError("unreachable", `no answer from ${link.url} in ${timeout} s`));
  const deadline = Number.isFinite(timeout) ? after(timeout, giveUp) : undefined;
  await link.whenOpen().finally(() => clearTimeout(deadline));
  return new Client(link);
}

/** One player's connection, made by `connect`. */
export class Client {
  #link;
  #memberships = new Map<string, Membership>();
  #queues = new Queues();
  #salt = randomText();

  constructor(link: Link) {
    this.#link = link;
    // Frames are applied as they arrive, replies too, so that no push overtakes a reply.
    link.frames.add((frame) => {
      const membership = this.#memberships.get(frame.room);
      if (membership) membership.receive(frame);
      else if (frame.type === "joined" && "id" in frame && !movedTo(frame, this.player))
        new Room(link, this.#memberships, this.#queues, (id) => this.join(id), frame);
    });
    link.changes.add((status) => {
      const all = [...this.#memberships.values()];
      const isOver = ({ room }: Membership) => Number(room.state.room.status === "finished");
      if (status === "open") all.sort((a, b) => isOver(a) - isOver(b)).forEach(({ resume }) => resume());
      else if (status === "closed") all.forEach(({ end }) => end());
    });
  }

  get player(): string {
    return this.#link.welcome.player;
  }

  get name(): string {
    return this.#link.welcome.name;
  }

  /** Keep it, and give it to `connect` to be the same player again. */
  get token(): string {
    return this.#link.welcome.token;
  }

  get status() {
    return this.#link.status;
  }

  /** Why the client is closed, or null. */
  get error() {
    return this.#link.error;
  }

  /** Like every `on…`, it returns a function that removes the listener. */
  onStatus(listener: (status: Status) => void): () => void {
    return this.#link.changes.add(listener);
  }

  /** Hear of your rooms that this connection is not in. It is a hint: `myRooms` is the truth. */
  onNotice(listener: (notice: Notice) => void): () => void {
    return this.#link.frames.add(({ type, ...notice }) => type === "notice" && listener(notice as Notice));
  }

  /** The server's Unix time. */
  now() {
    return Date.now() / 1000 + this.#link.clockOffset;
  }

  /** Open a room. The same `key` gives the same room again. */
  async create<G extends Game = Game>(
    game: G["name"],
    options: G["options"] = {},
    { as, reserve, key }: { as?: Role; reserve?: (string | null)[]; key?: string } = {},
  ): Promise<Room<G>> {
    const entropy = randomText();
    const request = { type: "create", game, options, as, reserve, key: key ?? randomText(), entropy };
    const { room, hold, seatedWith } = await this.#enter(request);
    hold();
    // A caller's own key may have made the room earlier, with other entropy.
    if (room.seat !== null && key === undefined) seatedWith(entropy);
    return room;
  }

  /**
   * Meet whoever asks for the same. With `follow` you may be moved, and the `Room` becomes that room.
   * It is the default for rated games, whose waiters would otherwise stay apart as their range widens.
   */
  async quickplay<G extends Game = Game>(
    game: G["name"],
    options: G["options"] = {},
    { follow }: { follow?: boolean } = {},
  ): Promise<Room<G>> {
    if ((options as { rated?: unknown }).rated === true) follow ??= true;
    const request = { type: "quickplay", game, options, follow, key: randomText(), entropy: randomText() };
    let sendings = 0;
    const { room, hold, seatedWith } = await this.#enter(request, () => sendings++);
    hold();
    // Otherwise this player may have been waiting there already, on an earlier request's entropy.
    if (sendings === 1 && room.state.room.status !== "waiting") seatedWith(request.entropy);
    return room;
  }

  /**
   * Join a room, or take a seat in one that you are watching: that gives the same `Room` again.
   * @param room Its id, its link or its short code.
   */
  async join<G extends Game = Game>(room: string, how: Joining = {}): Promise<Room<G>> {
    const [name, { signal }] = [roomName(room), how];
    return this.#queues.run(name, async () => {
      signal?.throwIfAborted();
      const { room, hold } = await this.#join(name, how);
      hold(name, signal);
      signal?.throwIfAborted();
      return room;
    });
  }

  /** One page of the lobby. */
  async rooms(
    filter: { game?: string; status?: string; cursor?: string } = {},
  ): Promise<{ rooms: Listing[]; cursor: string | null }> {
    const { rooms, cursor } = await this.#link.request({ ...filter, type: "rooms" });
    return { rooms, cursor };
  }

  /** One page of the rooms where you sit or are expected: the unfinished ones, unless `status` says. */
  async myRooms(
    filter: { status?: RoomStatus; cursor?: string } = {},
  ): Promise<{ rooms: MyRoom[]; cursor: string | null }> {
    const { rooms, cursor } = await this.#link.request({ ...filter, type: "my_rooms" });
    return { rooms, cursor };
  }

  /** A player's name and ratings; by default, your own. */
  async profile(player: string = this.player): Promise<Profile> {
    return fetchJson(this.#link.httpUrl(route`api/players/${player}`));
  }

  /** One page of a ladder: from the top, or `around` a player. */
  async leaderboard(
    ladder: string,
    { around, cursor }: { around?: string; cursor?: string } = {},
  ): Promise<Leaderboard> {
    return fetchJson(this.#link.httpUrl(route`api/leaderboards/${ladder}` + query({ around, cursor })));
  }

  /** The kit that you keep between rooms of this game. */
  async gear(game: string): Promise<KeptGear> {
    const address = this.#link.httpUrl(route`api/players/${this.player}/gear/${game}`);
    return fetchJson(address, await this.#link.token());
  }

  async games(): Promise<GameInfo[]> {
    return (await this.#link.request({ type: "games" })).games;
  }

  /** Change a guest's name, for the seats taken from now on. */
  async rename(name: string) {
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

  async #join(name: string, { as, history }: Joining): Promise<Membership> {
    const where = isCode(name) ? { code: name } : { room: name };
    const known = new Map(this.#memberships);
    const { seq, version } = known.get(name)?.room ?? {};
    const from = history ? { since: 0 } : { since: seq, version };
    // Look first: only then is it known whether the seat is taken with this entropy or was ours already.
    const looked = await this.#enter({ type: "join", ...where, as: "spectator", ...from }).catch((error) => {
      // A private room, in which we have no seat yet.
      if (error.code !== "forbidden" || as === "spectator") throw error;
    });
    const room = looked?.room;
    if (room) {
      const mayBeFree = as === "player" || room.state.room.status === "waiting";
      if (as === "spectator" || room.seat !== null || !mayBeFree) return looked;
    }
    const target = room ? { room: room.id, since: room.seq, version: room.version } : { ...where, ...from };
    // The same for each join of a room, as any of several at once may be the one that takes the seat.
    const entropy = hex(sha256(new TextEncoder().encode(this.#salt + (room?.id ?? name)))).slice(0, 24);
    try {
      const entered = await this.#enter({ type: "join", ...target, as, entropy });
      if (entered.room.seat !== null) entered.seatedWith(entropy);
      return entered;
    } catch (error) {
      if (room && !known.has(room.id)) await looked.leave().catch(() => {});
      throw error;
    }
  }

  async #enter(request: Json, beforeSending?: () => unknown): Promise<Membership> {
    const joined = await this.#link.request(request, beforeSending);
    const other = movedTo(joined, this.player);
    if (other) {
      const membership = await this.#enter({ type: "join", room: other, as: "spectator", since: 0 });
      // The request's entropy went into the room that was left behind.
      return { ...membership, seatedWith: () => {} };
    }
    // A move may have come right behind the answer. The room then has a new id, but still this state.
    const membership =
      this.#memberships.get(joined.room) ??
      [...this.#memberships.values()].find(({ room }) => room.state.room.id === joined.room);
    if (!membership) throw new AstragalError("no_room", `room ${joined.room} is gone`);
    return membership;
  }
}
