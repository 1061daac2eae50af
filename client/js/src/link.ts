import { socketUrl } from "./addresses.ts";
import { AstragalError, isPassing, refusal } from "./errors.ts";
import { Listeners } from "./listeners.ts";
import type { Json, Options, Socket, Status } from "./types.ts";
import { after, backoff, Semaphore, sleep, SLOW_REPLY } from "./waiting.ts";

const FRAME_TOO_LARGE = 1009;
const TRIES_PER_NODE = 4;
/** In an outage, the first rounds of each cycle dial and the rest poll, for long enough that Firefox forgets. */
const [DIALLING_ROUNDS, ROUNDS_IN_A_CYCLE] = [3, 30];
/** Hundreds of joins in one burst would be taken for a flood. */
const RESUMING_AT_ONCE = 16;

/** A websocket that outlives its sockets: it greets, pings, reconnects and resends. */
export class Link {
  status: Status = "connecting";
  error: AstragalError | null = null;
  welcome: Json = {};
  clockOffset = 0;
  /** The present node's is the first. */
  urls: string[];
  options: Options & { pingInterval: number; pingTimeout: number };
  changes = new Listeners<Status>();
  frames = new Listeners<Json>();
  resumptions = new Semaphore(RESUMING_AT_ONCE);

  /** A path may be a node's prefix or somebody's own page, so both readings are tried until one is a node. */
  #readings;
  #WebSocket: NonNullable<Options["WebSocket"]>;
  #socket: Socket | null = null;
  #pending = new Map<number, { size: number; settle: (reply: Json | null) => void }>();
  #lastId = 0;
  #failures = 0;
  /** Whatever comes next: a new attempt, a ping, or giving the socket up. */
  #timer: ReturnType<typeof after> | undefined;
  #pinging = false;
  /** A page's policy, or a proxy, may let only websockets through. */
  #canPoll = false;
  #poll = new AbortController();
  #closing = new AbortController();

  constructor(options: Options) {
    this.options = { pingInterval: 15, pingTimeout: 5, ...options };
    const addresses = [options.url ?? import.meta.url].flat();
    this.#readings = [true, false].map((prefixed) =>
      addresses.map((address) => socketUrl(address, prefixed)),
    );
    this.urls = [...new Set(this.#readings.flat())];
    this.#WebSocket = options.WebSocket ?? globalThis.WebSocket;
    if (!this.urls.length) throw new TypeError("url must name at least one node");
    if (!this.#WebSocket)
      throw new TypeError("there is no WebSocket here: pass a class as the option WebSocket");
    const { signal } = this.#closing;
    globalThis.addEventListener?.("online", () => this.#wake(), { signal });
    globalThis.document?.addEventListener("visibilitychange", () => document.hidden || this.#wake(), {
      signal,
    });
    this.#dial();
  }

  get url() {
    return this.urls[0];
  }

  /** The address of one of the present node's HTTP routes. */
  httpUrl(route: string) {
    return this.url.replace(/^ws/, "http").slice(0, -"ws".length) + route;
  }

  async token() {
    const { token } = this.options;
    return typeof token === "function" ? token() : (this.welcome.token ?? token);
  }

  async whenOpen() {
    while (this.status !== "open") {
      if (this.error) throw this.error;
      await this.changes.next();
    }
  }

  /**
   * Send a request, again and again while its outcome is unknown.
   * @param before Awaited before each sending.
   */
  async request(frame: Json, before?: () => unknown): Promise<Json> {
    for (let tries = 1; ; tries++) {
      await this.whenOpen();
      await before?.();
      if (this.status !== "open") continue;
      if (!this.#pinging) this.#schedule(Math.min(SLOW_REPLY, this.options.pingInterval), () => this.#ping());
      const reply = await this.#exchange(frame);
      if (!reply) continue;
      if (reply.type !== "error") return reply;
      if (!isPassing(reply)) throw refusal(reply);
      const nodeIsStuck = reply.code === "unavailable" && tries % TRIES_PER_NODE === 0;
      if (nodeIsStuck && this.urls.length > 1 && this.status === "open") this.reconnect();
      else await sleep(reply.retry_after ?? backoff(tries - 1));
    }
  }

  reconnect() {
    if (this.error) return;
    this.#hangUp();
    this.urls = [...this.urls.slice(1), this.url];
    this.#schedule(backoff(Math.floor(this.#failures++ / this.urls.length)), () => this.#tryAgain());
    if (this.status === "open") this.#setStatus("reconnecting");
  }

  close(error: AstragalError) {
    if (this.error) return;
    this.error = error;
    this.#closing.abort();
    this.#hangUp();
    this.#setStatus("closed");
  }

  /** Firefox holds a socket back for longer after each failed handshake, up to a minute. Not so a fetch. */
  async #tryAgain() {
    const round = Math.floor(this.#failures / this.urls.length);
    if (!this.#canPoll || round % ROUNDS_IN_A_CYCLE < DIALLING_ROUNDS) return this.#dial();
    const poll = (this.#poll = new AbortController());
    this.#schedule(this.options.pingTimeout, () => this.reconnect());
    const answered = await this.#answers(poll.signal);
    if (poll.signal.aborted) return;
    if (answered) this.#dial();
    else this.reconnect();
  }

  /** Unlike the health routes, this one may be read by every page that may connect. */
  async #answers(signal: AbortSignal) {
    try {
      return (await fetch(this.httpUrl("astragal.js"), { method: "HEAD", cache: "no-store", signal })).ok;
    } catch {
      return false;
    }
  }

  #dial() {
    const socket = (this.#socket = new this.#WebSocket(this.url));
    const ifCurrent = (handle: (event: any) => void) => (event: any) =>
      socket === this.#socket && handle(event);
    socket.onopen = ifCurrent(() => this.#greet(socket));
    socket.onmessage = ifCurrent(({ data }) => this.#receive(JSON.parse(data)));
    socket.onerror = ifCurrent(() => this.reconnect());
    socket.onclose = ifCurrent(({ code }) => {
      if (code === FRAME_TOO_LARGE) this.#refuseLargest();
      this.reconnect();
    });
    // Each failure allows longer, so that a very slow network gets through in the end.
    this.#schedule(this.options.pingTimeout * Math.min(1 + this.#failures / 2, 4), () => this.reconnect());
  }

  async #greet(socket: Socket) {
    const { name } = this.options;
    let token;
    try {
      token = await this.token();
    } catch (error) {
      // Once a token has worked, its source is more likely to be briefly down than wrong.
      if (this.status !== "connecting") return;
      return this.close(new AstragalError("unauthorized", `the token function failed: ${error}`));
    }
    if (socket !== this.#socket) return;
    const reply = await this.#exchange({ type: "hello", name, token });
    if (!reply) return;
    if (["unauthorized", "forbidden", "bad_request"].includes(reply.code)) return this.close(refusal(reply));
    if (reply.type === "error") return this.reconnect();
    if (socket !== this.#socket) return;
    this.welcome = reply;
    this.#failures = 0;
    // The other reading may be another installation, which has none of our rooms.
    const right = this.#readings.filter((urls) => urls.includes(this.url)).flat();
    this.urls = this.urls.filter((url) => right.includes(url));
    this.#ping();
    this.#setStatus("open");
    if (!this.#canPoll && (await this.#answers(this.#closing.signal))) this.#canPoll = true;
  }

  /** @returns The reply, or null if the socket was lost. */
  #exchange(frame: Json): Promise<Json | null> {
    const id = ++this.#lastId;
    const text = JSON.stringify({ ...frame, id });
    return new Promise((settle) => {
      this.#pending.set(id, { size: text.length, settle });
      if (this.#socket?.readyState === this.#WebSocket.OPEN) this.#socket.send(text);
    });
  }

  #receive(frame: Json) {
    this.#pinging = false;
    this.#schedule(this.options.pingInterval, () => this.#ping());
    this.frames.call(frame);
    this.#pending.get(frame.id)?.settle(frame);
    this.#pending.delete(frame.id);
  }

  async #ping() {
    this.#pinging = true;
    this.#schedule(this.options.pingTimeout, () => this.reconnect());
    const sent = Date.now();
    const reply = await this.#exchange({ type: "ping" });
    if (reply?.at) this.clockOffset = reply.at - (sent + Date.now()) / 2000;
  }

  /** A phone that slept may hold a dead socket, or be far into a wait. */
  #wake() {
    if (this.status === "open") {
      this.#ping();
      this.#schedule(Math.min(SLOW_REPLY, this.options.pingTimeout), () => this.reconnect());
    } else {
      this.#hangUp();
      this.#failures = Math.min(this.#failures, DIALLING_ROUNDS * this.urls.length);
      this.#tryAgain();
    }
  }

  /** Sending it again would only lose the next socket too. */
  #refuseLargest() {
    const [largest] = [...this.#pending.values()].sort((a, b) => b.size - a.size);
    largest?.settle({
      type: "error",
      code: "bad_request",
      message: "the request is too large for the server",
    });
  }

  #hangUp() {
    clearTimeout(this.#timer);
    this.#poll.abort();
    const socket = this.#socket;
    this.#socket = null;
    socket?.close();
    for (const { settle } of this.#pending.values()) settle(null);
    this.#pending.clear();
  }

  #schedule(seconds: number, then: () => void) {
    clearTimeout(this.#timer);
    this.#timer = after(seconds, then);
  }

  #setStatus(status: Status) {
    this.status = status;
    this.changes.call(status);
  }
}
