// What the scenarios share. test_sdk.py runs one with: node FILE NAME URL...

import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../../client/js/astragal.js";

export const [name, ...urls] = process.argv.slice(2);
export const clients = [];

export async function open(options) {
  clients.push(await connect({ url: urls, timeout: 30, ...options }));
  return clients.at(-1);
}

export async function cause(fault) {
  console.log(fault);
  await once(process.stdin, "data");
}

export async function until(check) {
  const deadline = Date.now() + 60_000;
  while (!(await check())) {
    assert.ok(Date.now() < deadline, `gave up waiting for ${check}`);
    await sleep(5);
  }
}

/** A WebSocket class on which `lose(frame, socket)` decides which frames never arrive. */
export const losing = (lose) =>
  class extends WebSocket {
    set onmessage(receive) {
      super.onmessage = (event) => lose(JSON.parse(event.data), this) || receive(event);
    }
  };

/** A WebSocket class on which `change(frame, socket)` sees, and may alter, each request. */
export const sending = (change) =>
  class extends WebSocket {
    send(text) {
      const frame = JSON.parse(text);
      change(frame, this);
      super.send(JSON.stringify(frame));
    }
  };

/** A WebSocket class that adds each address that it dials to `dialled`. */
export const dialling = (dialled) =>
  class extends WebSocket {
    constructor(url) {
      super(url);
      dialled.push(url);
    }
  };

export async function run(scenarios) {
  setTimeout(() => assert.fail("still running"), 90_000).unref();
  await scenarios[name]();
  // The process must end by itself: a closed client leaves no socket or timer behind.
  clients.forEach((client) => client.close());
  process.stdin.destroy();
}
