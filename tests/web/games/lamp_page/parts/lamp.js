/* global document */
import { joinRoom } from "../../../web/own-page.js";

const { client, room } = await joinRoom();
document.querySelector("button").onclick = () => room.act({ type: "harvest" });
for await (const state of room.states())
  document.querySelector("p").textContent = `${client.name} in seat ${room.seat}: ${state.room.status}`;
