// The game in the playground: its steps, which this tab keeps, and what the server makes of them.

import { toast } from "../page/shell/notices.js";

/** @import { Json } from "../astragal.js" */
/** @import { GameInfo } from "../page/shell/games.js" */

/** @typedef {{method: string, arguments: any[], draws: number[]}} Step A call of the `Playtest`. */
/** @typedef {{game: string, options: Json, players: number | null, seed: string, draws: number[]}} Opening */
/** @typedef {{text: string, is_refusal: boolean}} Trouble */

const BOTS_PAUSE = 400;
const KEY = "astragal.playground";

/** @param {string} question @param {Json} [body] @returns {Promise<Json>} */
async function ask(question, body = {}) {
  try {
    const reply = await fetch(`/dev/${question}`, { method: "POST", body: JSON.stringify(body) });
    const answer = await reply.json();
    return reply.ok ? answer : { trouble: { text: answer.message, is_refusal: true } };
  } catch {
    return { trouble: { text: "There is no answer from `astragal dev`.", is_refusal: true } };
  }
}

export class Session extends EventTarget {
  /** @type {GameInfo[]} */
  games = [];
  /** @type {Opening} */
  opening = { game: "", options: {}, players: null, seed: "", draws: [] };
  /** @type {Step[]} */
  steps = [];
  /** How many of the steps are shown as played. */
  at = 0;
  /** The draws that are scripted for the next steps. @type {number[]} */
  draws = [];
  /** By seat, the level of the bot that the author has put there. @type {Record<number, string>} */
  bots = {};
  isPaused = false;
  /** What the opening and each step did, up to the first that fails. @type {Json[]} */
  timeline = [];
  /** The room at `at`. @type {Json | undefined} */
  moment;
  /** @type {Trouble | undefined} */
  trouble;

  #work = Promise.resolve();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #botsTimer;

  constructor() {
    super();
    Object.assign(this, JSON.parse(sessionStorage.getItem(KEY) ?? "{}"));
  }

  get game() {
    return this.games.find(({ name }) => name === this.opening.game);
  }

  /** Play the same steps with the code as it is now. */
  load() {
    return this.#inTurn(async () => {
      const { games } = await ask("games");
      if (!games) return;
      this.games = games;
      if (this.game) await this.#show();
      else await this.#start(games[0].name, {}, null);
    });
  }

  /** @param {string} game @param {Json} options @param {number | null} players */
  start(game, options, players) {
    return this.#inTurn(() => this.#start(game, options, players));
  }

  /** @param {number} at */
  goTo(at) {
    this.at = Math.max(0, Math.min(at, this.steps.length));
    return this.#inTurn(async () => this.at === at && this.#show());
  }

  /** Forget the steps after the one that is shown. */
  cut() {
    return this.#inTurn(() => {
      this.at = this.played;
      this.steps = this.steps.slice(0, this.at);
      return this.#show();
    });
  }

  /** @param {string} method @param {any[]} args */
  take(method, ...args) {
    return this.#inTurn(() => this.#take(method, args));
  }

  /** @param {number} seat @param {Json} action */
  act(seat, action) {
    return this.take("act", seat, action);
  }

  /** Answer a call with its real function. @param {string} name */
  runCall(name) {
    return this.#inTurn(async () => {
      const { value, error, trouble } = await ask("call", this.#soFar({ name }));
      if (trouble) this.trouble = trouble;
      else await this.#take("answer", [name, value, error]);
    });
  }

  /** @param {string} name */
  save(name) {
    return ask("save", this.#soFar({ name }));
  }

  /** @param {Partial<Pick<Session, "bots" | "isPaused" | "draws">>} changes */
  set(changes) {
    Object.assign(this, changes);
    return this.#inTurn(() => {});
  }

  /** @param {Json} more */
  #soFar(more) {
    return { ...this.opening, steps: this.steps.slice(0, this.played), ...more };
  }

  /** One thing at a time. After each, the page is drawn and a bot may move. @param {() => unknown} work */
  #inTurn(work) {
    const done = this.#work.then(async () => {
      await work();
      const { opening, steps, at, draws, bots, isPaused } = this;
      sessionStorage.setItem(KEY, JSON.stringify({ opening, steps, at, draws, bots, isPaused }));
      this.dispatchEvent(new Event("change"));
      clearTimeout(this.#botsTimer);
      if (this.#dueBot()) this.#botsTimer = setTimeout(() => this.#inTurn(() => this.#moveBot()), BOTS_PAUSE);
    });
    this.#work = done.catch(reportError);
    return this.#work;
  }

  async #show() {
    const { at } = this;
    const shown = await ask("show", { ...this.opening, steps: this.steps, at });
    if (this.at === at) this.#keep(shown);
  }

  /** `at` stays, so that the steps that have failed are played once they are mended. @param {Json} shown */
  #keep({ timeline = [], moment, trouble }) {
    Object.assign(this, { timeline, moment, trouble });
  }

  /** @param {string} game @param {Json} options @param {number | null} players */
  async #start(game, options, players) {
    const opening = {
      game,
      options,
      players,
      seed: Math.random().toString(36).slice(2, 8),
      draws: this.draws,
    };
    const shown = await ask("show", opening);
    if (shown.trouble?.is_refusal && this.game) return toast(shown.trouble.text);
    if (game !== this.opening.game) this.bots = {};
    Object.assign(this, { opening, steps: [], at: 0 });
    this.#useDraws(opening, shown.timeline?.[0]);
    this.#keep(shown);
  }

  /** A step that is refused changes nothing. One that raises is kept. @param {string} method @param {any[]} args */
  async #take(method, args) {
    const step = { method, arguments: args, draws: this.draws };
    const steps = [...this.steps.slice(0, this.played), step];
    const shown = await ask("show", { ...this.opening, steps, at: steps.length });
    if (shown.trouble?.is_refusal) return (toast(shown.trouble.text), shown.trouble);
    Object.assign(this, { steps, at: steps.length });
    this.#useDraws(step, shown.timeline?.[steps.length]);
    this.#keep(shown);
  }

  /** @param {{draws: number[]}} step @param {Json} [outcome] */
  #useDraws(step, outcome) {
    step.draws = step.draws.slice(0, outcome?.drawn.length);
    // The author may have typed others while the server was answering.
    const areStillFirst = step.draws.every((draw, index) => draw === this.draws[index]);
    if (areStillFirst) this.draws = this.draws.slice(step.draws.length);
  }

  /** How many steps lead to the moment that is shown. */
  get played() {
    return Math.max(0, Math.min(this.at, this.timeline.length - 1));
  }

  #dueBot() {
    if (!this.moment || this.trouble || this.isPaused || this.at < this.steps.length) return;
    const { seats, spectator } = this.moment;
    const due = spectator.state.turn.flatMap((/** @type {number} */ seat) => {
      const seated = spectator.state.room.seats[seat].bot;
      const level = seated ?? this.bots[seat];
      const isIdle = !seated && seats[seat].legal?.length === 0;
      return level && !isIdle ? [{ seat, level, method: seated ? "bot_act" : "act" }] : [];
    });
    return due[this.at % due.length];
  }

  async #moveBot() {
    const bot = this.#dueBot();
    if (!bot) return;
    const { at } = this;
    const { action, trouble } = await ask("choose", this.#soFar({ seat: bot.seat, name: bot.level }));
    if (this.at === at)
      this.trouble = trouble ?? (await this.#take(bot.method, [bot.seat, action])) ?? this.trouble;
  }
}
