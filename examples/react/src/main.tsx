import { connect } from "astragal";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./App";

const client = await connect({
  url: import.meta.env.VITE_ASTRAGAL_URL ?? "http://127.0.0.1:8000",
  // Each tab is a player, and stays that player through a reload.
  token: sessionStorage.getItem("token") ?? undefined,
});
sessionStorage.setItem("token", client.token);

createRoot(document.querySelector("main")!).render(
  <StrictMode>
    <App client={client} />
  </StrictMode>,
);
