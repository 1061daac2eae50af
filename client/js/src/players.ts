// What the server keeps of a player outside any room.

import type { Clock, Json, Result, RoomStatus, Seat } from "./types.ts";

export interface MyRoom {
  id: string;
  game: string;
  status: RoomStatus;
  seats: (Seat | null)[];
  /** Yours, or the one that is reserved for you. */
  seat: number | null;
  turn: number[];
  clock: Clock | null;
  result: Result | null;
  at: number;
}

export type Notice = { kind: "invited" | "started" | "turn" | "finished"; room: string; game: string };

export type Rating = {
  rating: number;
  mu: number;
  sigma: number;
  games: number;
  rank: number;
  /** The latest match that counted: how its room's `commitment` begins, and what it did to the rating. */
  last: { commitment: string; change: number } | null;
};

export interface Profile {
  player: string;
  name: string | null;
  /** By ladder. */
  ratings: Record<string, Rating>;
}

export interface Leaderboard {
  players: { rank: number; player: string; name: string; rating: number; games: number }[];
  cursor: string | null;
}

export interface KeptGear {
  /** As a seat's in the section `gear`. */
  kit: Json | null;
  /** The room that has it now. */
  lent_to: string | null;
  /** The grants that wait for it to come back. */
  pending?: { money: number; rep: number };
}
