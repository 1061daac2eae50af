// The types of what the server's own games give.

import type { Action, Json, RoomOptions } from "./types.ts";

export interface Tournament {
  name: "tournament";
  options: RoomOptions & {
    game?: string;
    /** Those of each match. */
    options?: Json;
    system?: "knockout" | "round_robin" | "swiss";
    players?: number;
    rounds?: number | null;
    round_within?: number | null;
  };
  action: Action;
  view: TournamentView;
}

/** Every seat here is one of the tournament's. */
export interface TournamentView {
  round: number;
  rounds: number;
  /** The best first. */
  standings: { seat: number; points: number; rank: number; buchholz: number; withdrawn: boolean }[];
  /** Of all rounds so far. A bye has no room. */
  pairings: {
    round: number;
    seats: number[];
    room: string | null;
    result: { winners: number[]; how: string } | null;
  }[];
}

/** Of a game of Ur. The figures are winning chances, from 0 to 1. */
export interface Review {
  moves: {
    seq: number;
    seat: number;
    roll: number;
    from: string;
    best: string;
    /** The mover's, after the move. */
    chance: number;
    loss: number;
    taken_back?: true;
  }[];
  seats: { loss: number; luck: number }[];
  /** Seat 0's chance as each game began, and as it ended. */
  games: { seq: number; opening: number; closing: number }[];
}
