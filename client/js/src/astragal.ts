export { Client, connect } from "./client.ts";
export { checkDice, type Seen } from "./dice.ts";
export { AstragalError, type ErrorCode } from "./errors.ts";
export type * from "./games.ts";
export type * from "./players.ts";
export { Room } from "./room.ts";
export type * from "./types.ts";
