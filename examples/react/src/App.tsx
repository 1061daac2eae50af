import type { Client, State } from "astragal";
import { useRoom } from "astragal/react";
import { useState } from "react";
import type { TicTacToe } from "./tictactoe";

export function App({ client }: { client: Client }) {
  const [id, setId] = useState(location.hash.slice(1));
  const show = (id: string) => setId((location.hash = id));
  const create = async () => show((await client.create<TicTacToe>("tictactoe")).id);

  if (!id) return <button onClick={create}>New game</button>;
  return (
    <>
      <Board client={client} id={id} />
      <p>
        <button onClick={() => show("")}>Back</button>
      </p>
    </>
  );
}

function Board({ client, id }: { client: Client; id: string }) {
  const { room, state, seat, status, error } = useRoom<TicTacToe>(client, id);
  if (error) return <p role="alert">{error.message}</p>;
  if (!room) return <p>Joining…</p>;

  return (
    <>
      <p role="status">{status === "open" ? describe(state, seat) : "Reconnecting…"}</p>
      <div className="board">
        {state.game?.cells.map((mark, cell) => (
          <button
            key={cell}
            aria-label={mark === null ? `Cell ${cell}` : undefined}
            disabled={mark !== null || state.turn[0] !== seat}
            onClick={() => room.act({ type: "place", cell })}
          >
            {mark === null ? "" : "XO"[mark]}
          </button>
        ))}
      </div>
    </>
  );
}

function describe({ room, turn }: State<TicTacToe>, seat: number | null) {
  if (room.status === "waiting") return "Send this page's address to a friend";
  if (room.result) return room.result.winners.length ? `${"XO"[room.result.winners[0]]} won` : "A draw";
  return turn[0] === seat ? "Your turn" : `${"XO"[turn[0]]} to move`;
}
