// It compiles only if each marked line is an error, and no other is.

import type { Client, Room, Tournament } from "astragal";
import { useRoom } from "astragal/react";
import type { Hearts, LiarsDice, Shapes, Ur } from "./games";

declare const client: Client;

const room = await client.create<Shapes>("shapes", { size: 4, clock: { per_move: 30 }, private: true });
// @ts-expect-error
client.create<Shapes>("shape");
// @ts-expect-error
client.quickplay<Shapes>("shapes", { sise: 4 });
// @ts-expect-error
client.create<Shapes>("shapes", { size: 5 });

room.act({ type: "play", card: { suit: "hearts" }, "from-cell": 2 });
room.act({ type: "pause", seconds: 3 });
room.act({ type: "chat", text: "hello" });
// @ts-expect-error
room.act({ type: "plya", card: { suit: "hearts" } });
// @ts-expect-error
room.act({ type: "play", card: { suit: "hearts", rnak: 2 } });
// @ts-expect-error
room.act({ type: "play", card: { suit: "clubs" } });
// @ts-expect-error
room.act({ type: "pause" });

// @ts-expect-error: a waiting room has no view.
room.state.game.top;
const view = room.state.game!;
view.top?.rank satisfies number | undefined;
view.top!.rank satisfies number;
view.grid[0][0] satisfies "x" | "o" | null;
view.at satisfies [number, number];
view.pair satisfies [number, string];
view.counts.hearts satisfies number;
view.tree.branches[0].branches;
view.hand satisfies number[] | undefined;
// @ts-expect-error
view.gird;
// @ts-expect-error
view.tree.branches[0].brnaches;
// @ts-expect-error: a spectator has none.
view.hand.length;
// @ts-expect-error
view.hint.length;
// @ts-expect-error
view.sparse.note.length;
// @ts-expect-error
view.unsettable.note.length;

// These two do not annotate their views.
const dice = useRoom<LiarsDice>(client, "id").state!.game!;
dice.bid!.face satisfies number;
// @ts-expect-error
dice.bid!.fase;
// @ts-expect-error
(await client.join<Hearts>("id")).state.game!.harts_broken;

const ur = await client.quickplay<Ur>("ur", { first_to: 3 });
ur.act({ type: "move", from: ur.state.game!.moves[0].from });

const cup = await client.create<Tournament>("tournament", { game: "ur", system: "swiss" });
// @ts-expect-error
cup.state.game!.standings[0].piont;

// Without types anything goes, and a typed room is a room.
(await client.create("anything", { at: "all" })).state.game.whatever;
room satisfies Room;
