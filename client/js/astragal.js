// Astragal's JavaScript SDK, for browsers and Node. `npm run bundle` writes it from client/js/src.
// client/js/src/addresses.ts
const ROUTE = /(\/(ws|(web\/)?astragal\.js|r\/[^/]+|api\/(results|rooms(\/[^/]+\/record)?)|healthz|readyz))?\/?$/;
function socketUrl(address, prefixed) {
	if (!/^(http|ws)s?:\/\//i.test(address)) throw new TypeError(`url must start with ws://, wss://, http:// or https://, not "${address}"`);
	const url = new URL(address);
	const prefix = url.pathname.endsWith("/ws") || prefixed && !url.pathname.endsWith(".html") ? url.pathname.replace(ROUTE, "") : "";
	return `${url.protocol.replace("http", "ws")}//${url.host}${prefix}/ws`;
}
function roomName(pasted) {
	const id = (/\/r\/([^/?#]+)\/?\s*([?#]|$)/.exec(pasted)?.[1] ?? pasted).trim().toLowerCase();
	const code = id.replace(/[\s-]/g, "");
	return isCode(code) ? code : id;
}
const isCode = (name) => /^[0-9a-z]{6}$/.test(name);
// client/js/src/bytes.ts
function concat(...parts) {
	return Uint8Array.from(parts.flatMap((part) => [...part]));
}
function bigEndian(number) {
	const bytes = /* @__PURE__ */ new Uint8Array(8);
	new DataView(bytes.buffer).setBigUint64(0, BigInt(number));
	return bytes;
}
function hex(bytes) {
	return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
const randomText = () => hex(crypto.getRandomValues(/* @__PURE__ */ new Uint8Array(12)));
// client/js/src/errors.ts
var AstragalError = class extends Error {
	code;
	reason;
	constructor(code, message, reason) {
		super(message);
		this.name = "AstragalError";
		this.code = code;
		this.reason = reason;
	}
};
const refusal = (reply) => new AstragalError(reply.code, reply.message, reply.reason);
const isPassing = (reply) => ["unavailable", "rate_limited"].includes(reply.code);
// client/js/src/waiting.ts
const after = (seconds, then) => setTimeout(then, seconds * 1e3);
const sleep = (seconds) => new Promise((wake) => after(seconds, () => wake(null)));
const backoff = (tries) => Math.min(.2 * 2 ** tries, 4) * (.5 + Math.random() / 2);
var Semaphore = class {
	#free;
	#waiting = [];
	constructor(size) {
		this.#free = size;
	}
	async run(task) {
		if (this.#free-- <= 0) await new Promise((admit) => this.#waiting.push(admit));
		try {
			await task();
		} finally {
			this.#free++;
			this.#waiting.shift()?.();
		}
	}
};
var Queues = class {
	#last = /* @__PURE__ */ new Map();
	run(name, task) {
		const result = Promise.resolve(this.#last.get(name)).then(task);
		const forget = () => this.#last.get(name) === done && this.#last.delete(name);
		const done = result.then(forget, forget);
		this.#last.set(name, done);
		return result;
	}
};
// client/js/src/http.ts
const route = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));
function query(parameters) {
	const given = Object.entries(parameters).filter((pair) => Boolean(pair[1]));
	return given.length ? `?${new URLSearchParams(given)}` : "";
}
async function fetchJson(address, token) {
	const signed = token ? {
		headers: { Authorization: `Bearer ${token}` },
		redirect: "error"
	} : {};
	for (let tries = 0; tries < 6; tries++) {
		const response = await fetch(address, {
			...signed,
			signal: AbortSignal.timeout(15e3)
		}).catch(() => null);
		const body = await response?.json().catch(() => null);
		if (body && response?.ok) return body;
		if (body?.code && !isPassing(body)) throw refusal(body);
		await sleep(backoff(tries));
	}
	throw new AstragalError("unreachable", `no answer from ${address}`);
}
// client/js/src/listeners.ts
var Listeners = class {
	#all = /* @__PURE__ */ new Set();
	add(listener) {
		this.#all.add(listener);
		return () => void this.#all.delete(listener);
	}
	next() {
		return new Promise((resolve) => {
			const stop = this.add((value) => {
				stop();
				resolve(value);
			});
		});
	}
	call(value) {
		for (const listener of [...this.#all]) try {
			listener(value);
		} catch (error) {
			queueMicrotask(() => {
				throw error;
			});
		}
	}
};
// client/js/src/link.ts
const FRAME_TOO_LARGE = 1009;
const TRIES_PER_NODE = 4;
const [DIALLING_ROUNDS, ROUNDS_IN_A_CYCLE] = [3, 30];
const RESUMING_AT_ONCE = 16;
var Link = class {
	status = "connecting";
	error = null;
	welcome = {};
	clockOffset = 0;
	urls;
	options;
	changes = new Listeners();
	frames = new Listeners();
	resumptions = new Semaphore(RESUMING_AT_ONCE);
	#readings;
	#WebSocket;
	#socket = null;
	#pending = /* @__PURE__ */ new Map();
	#lastId = 0;
	#failures = 0;
	#timer;
	#pinging = false;
	#canPoll = false;
	#poll = new AbortController();
	#closing = new AbortController();
	constructor(options) {
		this.options = {
			pingInterval: 15,
			pingTimeout: 5,
			...options
		};
		const addresses = [options.url ?? import.meta.url].flat();
		this.#readings = [true, false].map((prefixed) => addresses.map((address) => socketUrl(address, prefixed)));
		this.urls = [...new Set(this.#readings.flat())];
		this.#WebSocket = options.WebSocket ?? globalThis.WebSocket;
		if (!this.urls.length) throw new TypeError("url must name at least one node");
		if (!this.#WebSocket) throw new TypeError("there is no WebSocket here: pass a class as the option WebSocket");
		const { signal } = this.#closing;
		globalThis.addEventListener?.("online", () => this.#wake(), { signal });
		globalThis.document?.addEventListener("visibilitychange", () => document.hidden || this.#wake(), { signal });
		this.#dial();
	}
	get url() {
		return this.urls[0];
	}
	httpUrl(route) {
		return this.url.replace(/^ws/, "http").slice(0, -2) + route;
	}
	async token() {
		const { token } = this.options;
		return typeof token === "function" ? token() : this.welcome.token ?? token;
	}
	async whenOpen() {
		while (this.status !== "open") {
			if (this.error) throw this.error;
			await this.changes.next();
		}
	}
	async request(frame, before) {
		for (let tries = 1;; tries++) {
			await this.whenOpen();
			await before?.();
			if (this.status !== "open") continue;
			if (!this.#pinging) this.#schedule(Math.min(2, this.options.pingInterval), () => this.#ping());
			const reply = await this.#exchange(frame);
			if (!reply) continue;
			if (reply.type !== "error") return reply;
			if (!isPassing(reply)) throw refusal(reply);
			if (reply.code === "unavailable" && tries % TRIES_PER_NODE === 0 && this.urls.length > 1 && this.status === "open") this.reconnect();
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
	close(error) {
		if (this.error) return;
		this.error = error;
		this.#closing.abort();
		this.#hangUp();
		this.#setStatus("closed");
	}
	async #tryAgain() {
		const round = Math.floor(this.#failures / this.urls.length);
		if (!this.#canPoll || round % ROUNDS_IN_A_CYCLE < DIALLING_ROUNDS) return this.#dial();
		const poll = this.#poll = new AbortController();
		this.#schedule(this.options.pingTimeout, () => this.reconnect());
		const answered = await this.#answers(poll.signal);
		if (poll.signal.aborted) return;
		if (answered) this.#dial();
		else this.reconnect();
	}
	async #answers(signal) {
		try {
			return (await fetch(this.httpUrl("astragal.js"), {
				method: "HEAD",
				cache: "no-store",
				signal
			})).ok;
		} catch {
			return false;
		}
	}
	#dial() {
		const socket = this.#socket = new this.#WebSocket(this.url);
		const ifCurrent = (handle) => (event) => socket === this.#socket && handle(event);
		socket.onopen = ifCurrent(() => this.#greet(socket));
		socket.onmessage = ifCurrent(({ data }) => this.#receive(JSON.parse(data)));
		socket.onerror = ifCurrent(() => this.reconnect());
		socket.onclose = ifCurrent(({ code }) => {
			if (code === FRAME_TOO_LARGE) this.#refuseLargest();
			this.reconnect();
		});
		this.#schedule(this.options.pingTimeout * Math.min(1 + this.#failures / 2, 4), () => this.reconnect());
	}
	async #greet(socket) {
		const { name } = this.options;
		let token;
		try {
			token = await this.token();
		} catch (error) {
			if (this.status !== "connecting") return;
			return this.close(new AstragalError("unauthorized", `the token function failed: ${error}`));
		}
		if (socket !== this.#socket) return;
		const reply = await this.#exchange({
			type: "hello",
			name,
			token
		});
		if (!reply) return;
		if ([
			"unauthorized",
			"forbidden",
			"bad_request"
		].includes(reply.code)) return this.close(refusal(reply));
		if (reply.type === "error") return this.reconnect();
		if (socket !== this.#socket) return;
		this.welcome = reply;
		this.#failures = 0;
		const right = this.#readings.filter((urls) => urls.includes(this.url)).flat();
		this.urls = this.urls.filter((url) => right.includes(url));
		this.#ping();
		this.#setStatus("open");
		if (!this.#canPoll && await this.#answers(this.#closing.signal)) this.#canPoll = true;
	}
	#exchange(frame) {
		const id = ++this.#lastId;
		const text = JSON.stringify({
			...frame,
			id
		});
		return new Promise((settle) => {
			this.#pending.set(id, {
				size: text.length,
				settle
			});
			if (this.#socket?.readyState === this.#WebSocket.OPEN) this.#socket.send(text);
		});
	}
	#receive(frame) {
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
		if (reply?.at) this.clockOffset = reply.at - (sent + Date.now()) / 2e3;
	}
	#wake() {
		if (this.status === "open") {
			this.#ping();
			this.#schedule(Math.min(2, this.options.pingTimeout), () => this.reconnect());
		} else {
			this.#hangUp();
			this.#failures = Math.min(this.#failures, DIALLING_ROUNDS * this.urls.length);
			this.#tryAgain();
		}
	}
	#refuseLargest() {
		const [largest] = [...this.#pending.values()].sort((a, b) => b.size - a.size);
		largest?.settle({
			type: "error",
			code: "bad_request",
			message: "the request is too large for the server"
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
	#schedule(seconds, then) {
		clearTimeout(this.#timer);
		this.#timer = after(seconds, then);
	}
	#setStatus(status) {
		this.status = status;
		this.changes.call(status);
	}
};
// client/js/src/sha256.ts
const PRIMES = [];
for (let n = 2; PRIMES.length < 64; n++) if (PRIMES.every((prime) => n % prime)) PRIMES.push(n);
const fractionBits = (root) => root % 1 * 2 ** 32 | 0;
const FIRST_HASH = PRIMES.slice(0, 8).map(Math.sqrt).map(fractionBits);
const ROUND_CONSTANTS = PRIMES.map(Math.cbrt).map(fractionBits);
const rotate = (word, by) => word >>> by | word << 32 - by;
function sha256(message) {
	const zeros = new Uint8Array(63 - (message.length + 8) % 64);
	const blocks = new DataView(concat(message, [128], zeros, bigEndian(message.length * 8)).buffer);
	const words = /* @__PURE__ */ new Int32Array(64);
	let hash = FIRST_HASH;
	for (let start = 0; start < blocks.byteLength; start += 64) {
		let [a, b, c, d, e, f, g, h] = hash;
		for (let i = 0; i < 64; i++) {
			if (i < 16) words[i] = blocks.getInt32(start + i * 4);
			else {
				const [x, y] = [words[i - 15], words[i - 2]];
				const stirred = (rotate(x, 7) ^ rotate(x, 18) ^ x >>> 3) + (rotate(y, 17) ^ rotate(y, 19) ^ y >>> 10);
				words[i] = words[i - 16] + words[i - 7] + stirred;
			}
			const choice = (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + (e & f ^ ~e & g);
			const majority = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + (a & b ^ a & c ^ b & c);
			const carried = h + choice + ROUND_CONSTANTS[i] + words[i];
			[a, b, c, d, e, f, g, h] = [
				carried + majority | 0,
				a,
				b,
				c,
				d + carried | 0,
				e,
				f,
				g
			];
		}
		hash = [
			a,
			b,
			c,
			d,
			e,
			f,
			g,
			h
		].map((word, i) => word + hash[i] | 0);
	}
	return Uint8Array.from(hash.flatMap((word) => [
		word >>> 24,
		word >>> 16,
		word >>> 8,
		word
	]));
}
function hmac(key, message) {
	const padded = concat(key, new Uint8Array(64 - key.length));
	const masked = (mask) => padded.map((byte) => byte ^ mask);
	return sha256(concat(masked(92), sha256(concat(masked(54), message))));
}
// client/js/src/dice.ts
const UR_DICE = {
	finkel: {
		dice: 4,
		zero_rolls: 0
	},
	masters: {
		dice: 3,
		zero_rolls: 4
	}
};
const badDice = (message) => new AstragalError("bad_dice", message);
function checkDice(record, seen = {}) {
	const events = record.updates.flatMap((update) => update.events);
	const revealed = events.find((event) => event.type === "finished")?.seed;
	if (!revealed) throw new AstragalError("no_seed", "the room has not revealed its seed");
	if (!/^[0-9a-f]{64}$/.test(revealed)) throw badDice("the seed is not 32 bytes of hex");
	const seed = Uint8Array.from(revealed.match(/../g), (pair) => parseInt(pair, 16));
	if (hex(sha256(seed)) !== record.room.commitment) throw badDice("the seed does not fit the commitment");
	checkAgainstSeen(record, seen);
	if (record.room.game !== "ur") return { draws: 0 };
	const { rules, gear } = record.room.options;
	const { dice: count, zero_rolls: blankWorth } = UR_DICE[rules] ?? rules;
	let mix = /* @__PURE__ */ new Uint8Array(32);
	let draws = 0;
	const draw = (event, below) => {
		if (event.draw !== draws) throw badDice(`draw ${draws} is missing: the next is numbered ${event.draw}`);
		return hmac(seed, concat(mix, bigEndian(draws++)))[31] % below;
	};
	for (const event of events) if (event.type === "entropy") mix = sha256(concat(mix, new TextEncoder().encode(event.value)));
	else if (event.type === "game_started" && (event.draw ?? null) !== null) {
		if (draw(event, 2) !== event.first) throw badDice(`draw ${event.draw} gives the other side the first move`);
	} else if (event.type === "rolled") {
		const bits = draw(event, 2 ** count);
		const dice = Array.from({ length: count }, (_, die) => bits >> die & 1);
		if (`${dice}` !== `${event.dice.map(Number)}`) throw badDice(`draw ${event.draw} gives ${dice}, not ${event.dice}`);
		const worth = dice.reduce((sum, die) => sum + die) || (gear ? event.roll : blankWorth);
		if (event.roll !== worth) throw badDice(`draw ${event.draw} is worth ${worth}, not ${event.roll}`);
	}
	return { draws };
}
function checkAgainstSeen({ room, updates }, seen) {
	if ((seen.commitment ?? room.commitment) !== room.commitment) throw badDice("the record's commitment is not the one shown during play");
	const gap = updates.findIndex((update, index) => update.seq !== index + 1);
	if (gap >= 0) throw badDice(`update ${gap + 1} is missing from the record`);
	const types = room.game === "ur" ? [
		"entropy",
		"game_started",
		"rolled"
	] : ["entropy"];
	const chance = (update) => JSON.stringify(update?.events.filter(({ type }) => types.includes(type)).map(({ type, seat, value, draw, first, dice, roll }) => [
		type,
		seat,
		value,
		draw,
		first,
		dice,
		roll
	]));
	for (const live of seen.updates ?? []) if (!(live.seq > updates.length && !live.events.some(({ type }) => type === "finished")) && chance(live) !== chance(updates[live.seq - 1])) throw badDice(`update ${live.seq} of the record is not what was shown during play`);
	const end = updates.findIndex(({ events }) => events.some(({ type }) => type === "finished")) + 1;
	const holds = ({ events }, value) => events.some((event) => event.type === "entropy" && event.value === value);
	for (const [seq, value] of seen.entropy ?? []) if (seq <= end && !holds(updates[seq - 1], value)) throw badDice(`update ${seq} of the record lacks the entropy that this client sent`);
	if (seen.seatedWith?.some((value) => !updates.some((update) => holds(update, value)))) throw badDice("the record lacks the entropy with which this client took its seat");
}
// client/js/src/room.ts
var Room = class {
	id;
	seq;
	version;
	state;
	history;
	presence = {
		online: [],
		spectators: 0
	};
	#link;
	#memberships;
	#queues;
	#join;
	#holders = /* @__PURE__ */ new Set();
	#joinedAs;
	#updates = new Listeners();
	#presences = new Listeners();
	#departures = new Listeners();
	#changes = new Listeners();
	#events = [];
	#eventsRead = 0;
	#standing = "inside";
	#lastAction = Promise.resolve();
	#resuming = null;
	#sent = /* @__PURE__ */ new Map();
	#seatedWith = /* @__PURE__ */ new Set();
	#commitment;
	constructor(link, memberships, queues, join, joined) {
		this.#link = link;
		this.#memberships = memberships;
		this.#queues = queues;
		this.#join = join;
		this.id = joined.room;
		this.seq = joined.seq;
		this.version = joined.version;
		this.state = joined.state;
		this.history = joined.updates ?? [];
		this.#commitment = this.state.room.commitment;
		memberships.set(this.id, {
			room: this,
			receive: (frame) => this.#receive(frame),
			resume: () => this.#resume(),
			hold: (name, signal) => this.#hold(name, signal),
			leave: () => this.#leave(),
			end: () => this.#end(),
			seatedWith: (entropy) => this.#seatedWith.add(entropy)
		});
		this.onUpdate(({ events, reset }) => {
			this.#events.push(...reset ? [{ type: "room:reset" }] : events);
			this.#changes.call();
		});
	}
	get seat() {
		const seat = this.state.room.seats.findIndex((taken) => taken?.player === this.#link.welcome.player);
		return seat < 0 ? null : seat;
	}
	onUpdate(listener) {
		return this.#updates.add(listener);
	}
	on(type, listener) {
		return this.onUpdate(({ events }) => events.forEach((event) => event.type === type && listener(event)));
	}
	async *events() {
		let position = this.#eventsRead;
		do
			while (position < this.#events.length) {
				this.#eventsRead = Math.max(this.#eventsRead, position + 1);
				yield this.#events[position++];
			}
		while (await this.#waitFor(() => position < this.#events.length));
	}
	async *states() {
		for (;;) {
			const { state } = this;
			yield state;
			if (state.room.status === "finished" || !await this.#waitFor(() => this.state !== state)) return;
		}
	}
	async *matches() {
		const played = /* @__PURE__ */ new Set();
		const due = () => this.state.game?.pairings.find(({ seats, room, result }) => !result && seats.includes(this.seat) && !played.has(room))?.room;
		while (await this.#waitFor(() => Boolean(this.state.room.result || due()))) {
			const id = due();
			if (this.state.room.result || !id) return;
			played.add(id);
			const match = await this.#join(id).catch((error) => {
				if (error.code !== "no_room") throw error;
			});
			if (!match) continue;
			yield match;
			if (match.state.room.result) await match.leave();
		}
	}
	onPresence(listener) {
		return this.#presences.add(listener);
	}
	onGone(listener) {
		return this.#departures.add(listener);
	}
	act(action) {
		const result = this.#lastAction.then(() => this.#send(action));
		this.#lastAction = result.catch(() => {});
		return result;
	}
	async legal() {
		return (await this.#link.request({
			type: "legal",
			room: this.id
		}, () => this.#resuming)).actions;
	}
	async code() {
		return (await this.#link.request({
			type: "code",
			room: this.id
		})).code;
	}
	leave() {
		this.#holders.clear();
		return this.#leaveUnlessHeld();
	}
	async record() {
		let page = await this.#fetch("record");
		const updates = page.updates;
		while (page.next !== null) {
			page = await this.#fetch(`record?since=${page.next}`);
			updates.push(...page.updates);
		}
		return {
			...page,
			updates
		};
	}
	review() {
		return this.#fetch("review");
	}
	async checkDice() {
		const sent = {
			entropy: this.#sent,
			seatedWith: [...this.#seatedWith]
		};
		return checkDice(await this.record(), {
			commitment: this.#commitment,
			updates: this.history,
			...sent
		});
	}
	async #fetch(part) {
		const address = this.#link.httpUrl(`api/rooms/${this.id}/${part}`);
		const token = this.state.room.options.private ? await this.#link.token() : void 0;
		return fetchJson(address, token).catch(async (error) => {
			if (token || !["unauthorized", "forbidden"].includes(error.code)) throw error;
			return fetchJson(address, await this.#link.token());
		});
	}
	#hold(name, signal) {
		this.#joinedAs = name;
		this.#holders.add(signal);
		const release = () => {
			this.#holders.delete(signal);
			queueMicrotask(() => this.#leaveUnlessHeld().catch(() => {}));
		};
		if (signal?.aborted) release();
		else signal?.addEventListener("abort", release);
	}
	#leaveUnlessHeld() {
		return this.#queues.run(this.#joinedAs ?? this.id, async () => {
			if (!this.#holders.size) await this.#leave();
		});
	}
	async #leave() {
		if (this.#standing === "outside") return;
		this.#standing = "leaving";
		try {
			for (let room; room !== this.id;) {
				room = this.id;
				await this.#link.request({
					type: "leave",
					room
				}, () => this.#resuming);
			}
		} catch (error) {
			if (this.#standing === "leaving") this.#standing = "inside";
			this.#resume();
			throw error;
		}
		this.#end();
	}
	async #waitFor(hasNews) {
		while (!hasNews() && this.#standing !== "outside") await this.#changes.next();
		const { error } = this.#link;
		if (!hasNews() && error && error.code !== "closed") throw error;
		return hasNews();
	}
	#end() {
		if (this.#standing !== "outside") this.#memberships.delete(this.id);
		this.#standing = "outside";
		this.#changes.call();
	}
	async #send(action) {
		const entropy = action.type === "chat" ? void 0 : randomText();
		const request = {
			type: "act",
			room: this.id,
			action,
			key: randomText(),
			seen: this.seq,
			entropy
		};
		const { seq } = await this.#link.request(request, () => this.#resuming);
		if (request.room !== this.id) return {
			seq,
			events: []
		};
		if (entropy) this.#sent.set(seq, entropy);
		if (this.seq < seq) await this.#resume();
		return this.history.findLast((entry) => entry.seq === seq) ?? {
			seq,
			events: []
		};
	}
	#resume() {
		return this.#resuming ??= this.#askToResume().finally(() => this.#resuming = null);
	}
	async #askToResume() {
		const join = () => this.#standing === "inside" && this.#link.request({
			type: "join",
			room: this.id,
			as: "spectator",
			since: this.seq,
			version: this.version || void 0
		});
		for (let tries = 0;; tries++) {
			const error = await this.#link.resumptions.run(join).catch((refused) => refused);
			if (!error && this.#isMoving && this.#standing === "inside") continue;
			if (!error || this.#link.error) return;
			if (["no_room", "forbidden"].includes(error.code)) return this.#depart(error);
			if (error.code !== "too_many") return void after(2, () => this.#resume());
			await sleep(backoff(tries));
		}
	}
	#receive(frame) {
		const other = this.state.room.status === "waiting" && movedTo(frame, this.#link.welcome.player);
		if (other) this.#move(other);
		else if (frame.type === "update") {
			const wasSeated = this.seat !== null;
			if (frame.seq === this.seq + 1) this.#apply({
				seq: frame.seq,
				events: frame.events,
				state: frame.state
			}, frame.version);
			if (frame.seq > this.seq || wasSeated && this.seat === null) this.#resume();
		} else if (frame.type === "joined") this.#rejoin(frame);
		else if (frame.type === "presence") {
			this.presence = {
				online: frame.online,
				spectators: frame.spectators
			};
			this.#presences.call(this.presence);
		} else if (frame.type === "gone") this.#depart(new AstragalError("no_room", `room ${this.id} has expired or was deleted`));
	}
	#depart(why) {
		this.#end();
		this.#departures.call(why);
	}
	#move(id) {
		this.#memberships.get(id)?.end();
		this.#memberships.set(id, this.#memberships.get(this.id));
		this.#memberships.delete(this.id);
		Object.assign(this, {
			id,
			seq: 0,
			version: "",
			history: []
		});
		[this.#sent, this.#seatedWith].forEach((sent) => sent.clear());
		this.#resume();
	}
	get #isMoving() {
		return this.state.room.id !== this.id;
	}
	#rejoin({ seq, version, state, updates = [], reset }) {
		if (this.#isMoving) {
			this.state = state;
			this.#commitment = state.room.commitment;
			this.#updates.call({
				seq: 0,
				events: [{ type: "room:moved" }],
				state
			});
		}
		const missed = updates.filter((entry) => entry.seq > this.seq);
		if (reset || missed.length < seq - this.seq) {
			if (reset) [this.#sent, this.#seatedWith].forEach((sent) => sent.clear());
			Object.assign(this, {
				seq,
				version,
				state,
				history: missed
			});
			return this.#updates.call({
				seq,
				events: [],
				state,
				reset: true
			});
		}
		const oldest = this.history[0]?.seq ?? this.seq + 1;
		this.history.unshift(...updates.filter((entry) => entry.seq < oldest));
		if (seq >= this.seq) this.state = state;
		for (const entry of missed) this.#apply({
			...entry,
			state: entry.seq === seq ? state : {}
		}, version);
	}
	#apply(update, version) {
		this.seq = update.seq;
		this.version = version;
		this.state = {
			...this.state,
			...update.state
		};
		this.history.push({
			seq: update.seq,
			events: update.events
		});
		this.#updates.call(update);
	}
};
function movedTo({ state }, player) {
	if (state?.room?.result?.how !== "merged" || state.game) return null;
	return state.room.seats.some((seat) => seat?.player === player) ? state.room.next : null;
}
// client/js/src/client.ts
async function connect(options = {}) {
	const link = new Link(options);
	const { timeout = 10 } = options;
	const giveUp = () => link.close(new AstragalError("unreachable", `no answer from ${link.url} in ${timeout} s`));
	const deadline = Number.isFinite(timeout) ? after(timeout, giveUp) : void 0;
	await link.whenOpen().finally(() => clearTimeout(deadline));
	return new Client(link);
}
var Client = class {
	#link;
	#memberships = /* @__PURE__ */ new Map();
	#queues = new Queues();
	#salt = randomText();
	constructor(link) {
		this.#link = link;
		link.frames.add((frame) => {
			const membership = this.#memberships.get(frame.room);
			if (membership) membership.receive(frame);
			else if (frame.type === "joined" && "id" in frame && !movedTo(frame, this.player)) new Room(link, this.#memberships, this.#queues, (id) => this.join(id), frame);
		});
		link.changes.add((status) => {
			const all = [...this.#memberships.values()];
			const isOver = ({ room }) => Number(room.state.room.status === "finished");
			if (status === "open") all.sort((a, b) => isOver(a) - isOver(b)).forEach(({ resume }) => resume());
			else if (status === "closed") all.forEach(({ end }) => end());
		});
	}
	get player() {
		return this.#link.welcome.player;
	}
	get name() {
		return this.#link.welcome.name;
	}
	get token() {
		return this.#link.welcome.token;
	}
	get status() {
		return this.#link.status;
	}
	get error() {
		return this.#link.error;
	}
	onStatus(listener) {
		return this.#link.changes.add(listener);
	}
	onNotice(listener) {
		return this.#link.frames.add(({ type, ...notice }) => type === "notice" && listener(notice));
	}
	now() {
		return Date.now() / 1e3 + this.#link.clockOffset;
	}
	async create(game, options = {}, { as, reserve, key } = {}) {
		const entropy = randomText();
		const request = {
			type: "create",
			game,
			options,
			as,
			reserve,
			key: key ?? randomText(),
			entropy
		};
		const { room, hold, seatedWith } = await this.#enter(request);
		hold();
		if (room.seat !== null && key === void 0) seatedWith(entropy);
		return room;
	}
	async quickplay(game, options = {}, { follow } = {}) {
		if (options.rated === true) follow ??= true;
		const request = {
			type: "quickplay",
			game,
			options,
			follow,
			key: randomText(),
			entropy: randomText()
		};
		let sendings = 0;
		const { room, hold, seatedWith } = await this.#enter(request, () => sendings++);
		hold();
		if (sendings === 1 && room.state.room.status !== "waiting") seatedWith(request.entropy);
		return room;
	}
	async join(room, how = {}) {
		const [name, { signal }] = [roomName(room), how];
		return this.#queues.run(name, async () => {
			signal?.throwIfAborted();
			const { room, hold } = await this.#join(name, how);
			hold(name, signal);
			signal?.throwIfAborted();
			return room;
		});
	}
	async rooms(filter = {}) {
		const { rooms, cursor } = await this.#link.request({
			...filter,
			type: "rooms"
		});
		return {
			rooms,
			cursor
		};
	}
	async myRooms(filter = {}) {
		const { rooms, cursor } = await this.#link.request({
			...filter,
			type: "my_rooms"
		});
		return {
			rooms,
			cursor
		};
	}
	async profile(player = this.player) {
		return fetchJson(this.#link.httpUrl(route`api/players/${player}`));
	}
	async leaderboard(ladder, { around, cursor } = {}) {
		return fetchJson(this.#link.httpUrl(route`api/leaderboards/${ladder}` + query({
			around,
			cursor
		})));
	}
	async gear(game) {
		return fetchJson(this.#link.httpUrl(route`api/players/${this.player}/gear/${game}`), await this.#link.token());
	}
	async games() {
		return (await this.#link.request({ type: "games" })).games;
	}
	async rename(name) {
		(await connect({
			...this.#link.options,
			url: this.#link.urls,
			timeout: 10,
			name,
			token: this.token
		})).close();
		this.#link.options.name = name;
		this.#link.reconnect();
		await this.#link.whenOpen();
	}
	close() {
		this.#link.close(new AstragalError("closed", "the client is closed"));
	}
	async #join(name, { as, history }) {
		const where = isCode(name) ? { code: name } : { room: name };
		const known = new Map(this.#memberships);
		const { seq, version } = known.get(name)?.room ?? {};
		const from = history ? { since: 0 } : {
			since: seq,
			version
		};
		const looked = await this.#enter({
			type: "join",
			...where,
			as: "spectator",
			...from
		}).catch((error) => {
			if (error.code !== "forbidden" || as === "spectator") throw error;
		});
		const room = looked?.room;
		if (room) {
			const mayBeFree = as === "player" || room.state.room.status === "waiting";
			if (as === "spectator" || room.seat !== null || !mayBeFree) return looked;
		}
		const target = room ? {
			room: room.id,
			since: room.seq,
			version: room.version
		} : {
			...where,
			...from
		};
		const entropy = hex(sha256(new TextEncoder().encode(this.#salt + (room?.id ?? name)))).slice(0, 24);
		try {
			const entered = await this.#enter({
				type: "join",
				...target,
				as,
				entropy
			});
			if (entered.room.seat !== null) entered.seatedWith(entropy);
			return entered;
		} catch (error) {
			if (room && !known.has(room.id)) await looked.leave().catch(() => {});
			throw error;
		}
	}
	async #enter(request, beforeSending) {
		const joined = await this.#link.request(request, beforeSending);
		const other = movedTo(joined, this.player);
		if (other) return {
			...await this.#enter({
				type: "join",
				room: other,
				as: "spectator",
				since: 0
			}),
			seatedWith: () => {}
		};
		const membership = this.#memberships.get(joined.room) ?? [...this.#memberships.values()].find(({ room }) => room.state.room.id === joined.room);
		if (!membership) throw new AstragalError("no_room", `room ${joined.room} is gone`);
		return membership;
	}
};
export { AstragalError, Client, Room, checkDice, connect };
