// What the SDK is given, and what a room looks like.

export type Json = Record<string, any>;
export type Action = { type: string } & Json;
export type RoomEvent = { type: string } & Json;
export type Role = "player" | "spectator";
export type Status = "connecting" | "open" | "reconnecting" | "closed";
export type RoomStatus = "waiting" | "playing" | "finished";

/** A game's types, as `astragal types` writes them. Without them anything goes. */
export interface Game {
  name: string;
  options: Json;
  action: Action;
  view: any;
}

/** Times are seconds. */
export interface Options {
  /** One node or several. By default, the one that served this module. */
  url?: string | string[];
  name?: string;
  /** A function is asked at each connection. */
  token?: string | (() => string | Promise<string>);
  /** How long `connect` keeps trying (10). */
  timeout?: number;
  /** The silence after which the node is pinged (15). */
  pingInterval?: number;
  /** How long a ping or a new connection may take (5). */
  pingTimeout?: number;
  /** For a runtime that has none of its own. */
  WebSocket?: { new (url: string): Socket; OPEN: number };
}

/** As much of a WebSocket as the SDK uses. */
export interface Socket extends Record<
  `on${"open" | "message" | "error" | "close"}`,
  ((event: any) => void) | null
> {
  readyState: number;
  send(text: string): void;
  close(): void;
}

export interface Joining {
  /** By default you sit if a seat is free, and watch if not. */
  as?: Role;
  /** Whether `room.history` also holds the updates from before joining, up to the last 1,000. */
  history?: boolean;
  /** Aborting it undoes this join alone. The room is left when no join remains. */
  signal?: AbortSignal;
}

/** The options that every room has. */
export type RoomOptions = {
  listed?: boolean;
  clock?: { initial: number; increment?: number } | { per_move: number } | null;
  private?: boolean;
  start_within?: number | null;
  fill?: { level: string; after: number } | null;
  /** Whether the result counts on the game's ladder. A player can ask for it only in quickplay. */
  rated?: boolean;
  /** Whether each person brings their own kit, and keeps it afterwards. */
  kept_gear?: boolean;
};

export type Seat = { player: string; name: string; bot?: string };
export type Score = { name: string; score: number; has_won: boolean; has_lost: boolean };
export type Clock = { left: number[]; running: number[]; at: number };
export type Result = { winners: number[]; how: string; ranks?: number[]; data?: any };
export type Presence = { online: boolean[]; spectators: number };

export interface RoomInfo<G extends Game = Game> {
  id: string;
  game: G["name"];
  options: G["options"];
  host: string;
  /** Who may start, kick, and keep a scoreboard. */
  leader: string | null;
  status: RoomStatus;
  seats: (Seat | null)[];
  fewest: number;
  reserve: (string | null)[] | null;
  commitment: string;
  result: Result | null;
  rematch: number[];
  next: string | null;
  /** The room that opened this one, such as a tournament. */
  parent?: string;
  /** Whether it was made for its players, who cannot pause, abort or give time. */
  arranged?: true;
  quickplay?: true;
  paused: boolean;
  /** The seats that have asked to pause or, in a pause, to resume. */
  asking: number[];
}

/** Never changed in place: each update makes a new one. */
export interface State<G extends Game = Game> {
  room: RoomInfo<G>;
  /** The game's own view; null while the room is waiting. */
  game: G["view"] | null;
  /** The seats that may act. */
  turn: number[];
  scores?: Score[];
  gear?: Json[];
  catalogue?: Json;
  clock?: Clock;
}

/** One update, as a room's history keeps it. */
export type Entry = { seq: number; events: RoomEvent[] };

export interface Update<G extends Game = Game> extends Entry {
  /** The sections that changed. While catching up, only the last has any. */
  state: Partial<State<G>>;
  /** Some events cannot be had: drop what you built from earlier ones. */
  reset?: boolean;
}

export type RoomRecord = { room: RoomInfo; catalogue?: Json; updates: Entry[] };

/** A room in the lobby. */
export type Listing = {
  id: string;
  game: string;
  status: string;
  seats: (Seat | null)[];
  options: Json;
  reserve?: (string | null)[] | null;
  quickplay?: boolean;
};

/** A game that the server has. `options` and `actions` are JSON Schema. */
export type GameInfo = {
  name: string;
  options: Json;
  actions: Json;
  bot_levels: string[];
  timers: boolean;
  page: boolean;
  /** Where its default options are rated. */
  ladder: string | null;
  /** Its catalogue between rooms, if its gear can be kept. */
  kept_catalogue: Json | null;
} & Json;
