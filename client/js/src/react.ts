import { useEffect, useMemo, useState } from "react";
import type { AstragalError, Client, Game, Joining, Presence, Room, State, Status } from "./astragal.ts";

export type UsedRoom<G extends Game = Game> = {
  /** Your seat, or null if you are watching or have not joined yet. */
  seat: number | null;
  /** The connection's. */
  status: Status;
  /** Why the room could not be joined or is gone, or why the client is closed. */
  error: AstragalError | null;
} & ({ room: Room<G>; state: State<G>; presence: Presence } | { room: null; state: null; presence: null });

/**
 * Be in a room for as long as the component is mounted, and render again whenever it changes.
 * @param id Its id, its link or its short code. Nothing is joined while this or `client` is missing.
 */
export function useRoom<G extends Game = Game>(
  client: Client | null | undefined,
  id: string | null | undefined,
  { as, history }: Omit<Joining, "signal"> = {},
): UsedRoom<G> {
  // Tells what was seen of this room from what was seen of the one before.
  const wanted = useMemo(() => ({ client, id }), [client, id]);
  const [seen, setSeen] = useState<{ wanted: object; used: UsedRoom<G> }>();

  useEffect(() => {
    const { client, id } = wanted;
    if (!client || !id) return;
    const mounted = new AbortController();
    const { signal } = mounted;
    let room: Room<G> | null = null;
    const stops = [client.onStatus(() => show())];
    let failure: AstragalError | null = null;

    const show = () => signal.aborted || setSeen({ wanted, used: snapshot(client, room, failure) });
    const fail = (error: AstragalError) => {
      failure = error;
      show();
    };
    client.join<G>(id, { as, history, signal }).then((joined) => {
      if (signal.aborted) return;
      room = joined;
      stops.push(room.onUpdate(show), room.onPresence(show), room.onGone(fail));
      show();
    }, fail);

    return () => {
      mounted.abort();
      stops.forEach((stop) => stop());
    };
  }, [wanted, as, history]);

  return seen?.wanted === wanted ? seen.used : snapshot<G>(client, null, null);
}

function snapshot<G extends Game>(
  client: Client | null | undefined,
  room: Room<G> | null,
  failure: AstragalError | null,
): UsedRoom<G> {
  const connection = { status: client?.status ?? "connecting", error: failure ?? client?.error ?? null };
  return room
    ? { ...connection, room, state: room.state, seat: room.seat, presence: room.presence }
    : { ...connection, room, state: null, seat: null, presence: null };
}
