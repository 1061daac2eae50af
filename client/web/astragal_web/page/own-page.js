// For a game's own page, which is served at r/ID/. This address and its one name are public.

import { signIn } from "./shell/identity.js";
import { roomInAddress, roomPath } from "./shell/paths.js";

/** Join the room in the address as this browser's player, who takes a free seat and follows a rematch. */
export async function joinRoom() {
  const { client } = await signIn();
  const room = await client.join(roomInAddress() ?? "", { history: true });
  room.on("rematch", (event) => location.assign(roomPath(event.room)));
  return { client, room };
}
