import type { Json } from "./types.ts";

/** The protocol's codes, and from `unreachable` on the SDK's own. */
export type ErrorCode =
  | "bad_request"
  | "unauthorized"
  | "forbidden"
  | "unknown_game"
  | "no_room"
  | "room_full"
  | "not_seated"
  | "not_playing"
  | "not_your_turn"
  | "illegal_action"
  | "stale"
  | "too_many"
  | "internal"
  | "not_found"
  | "unreachable"
  | "closed"
  | "bad_dice"
  | "no_seed";

/** What every call of the SDK rejects with. */
export class AstragalError extends Error {
  code: ErrorCode;
  /** The game's own word for an `illegal_action`. */
  reason: string | undefined;

  constructor(code: ErrorCode, message: string, reason?: string) {
    super(message);
    this.name = "AstragalError";
    this.code = code;
    this.reason = reason;
  }
}

export const refusal = (reply: Json) => new AstragalError(reply.code, reply.message, reply.reason);
export const isPassing = (reply: Json) => ["unavailable", "rate_limited"].includes(reply.code);
