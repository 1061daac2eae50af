import { bigEndian, concat, hex } from "./bytes.ts";
import { AstragalError } from "./errors.ts";
import { hmac, sha256 } from "./sha256.ts";
import type { Entry, Json, RoomEvent, RoomRecord } from "./types.ts";

/** What a client knows of a room without its record. */
export interface Seen {
  commitment?: string;
  updates?: Entry[];
  /** The entropy of its actions, by `seq`. */
  entropy?: Map<number, string>;
  /** The entropy of the requests that took its seat. */
  seatedWith?: string[];
}

const UR_DICE: Record<string, Json> = {
  finkel: { dice: 4, zero_rolls: 0 },
  masters: { dice: 3, zero_rolls: 4 },
};

const badDice = (message: string) => new AstragalError("bad_dice", message);

/**
 * Check a finished room's record: the seed fits the commitment, and every draw of an Ur match follows from
 * the seed and the players' entropy. Throws `bad_dice`, naming the first thing that is wrong, or `no_seed`.
 * @returns How many draws were recomputed: none for a game other than Ur.
 */
export function checkDice(record: RoomRecord, seen: Seen = {}): { draws: number } {
  const events = record.updates.flatMap((update) => update.events);
  const revealed = events.find((event) => event.type === "finished")?.seed;
  if (!revealed) throw new AstragalError("no_seed", "the room has not revealed its seed");
  if (!/^[0-9a-f]{64}$/.test(revealed)) throw badDice("the seed is not 32 bytes of hex");
  const seed = Uint8Array.from(revealed.match(/../g), (pair: string) => parseInt(pair, 16));
  if (hex(sha256(seed)) !== record.room.commitment) throw badDice("the seed does not fit the commitment");
  checkAgainstSeen(record, seen);
  if (record.room.game !== "ur") return { draws: 0 };

  const { rules, gear } = record.room.options;
  const { dice: count, zero_rolls: blankWorth } = UR_DICE[rules] ?? rules;
  let mix = new Uint8Array(32);
  let draws = 0;
  /** @param below A power of two up to 256, so the last byte decides. */
  const draw = (event: RoomEvent, below: number) => {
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

function checkAgainstSeen({ room, updates }: RoomRecord, seen: Seen) {
  if ((seen.commitment ?? room.commitment) !== room.commitment) {
    throw badDice("the record's commitment is not the one shown during play");
  }
  const gap = updates.findIndex((update, index) => update.seq !== index + 1);
  if (gap >= 0) throw badDice(`update ${gap + 1} is missing from the record`);
  const types = room.game === "ur" ? ["entropy", "game_started", "rolled"] : ["entropy"];
  const chance = (update: Entry | undefined) =>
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
  const holds = ({ events }: Entry, value: string) =>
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
