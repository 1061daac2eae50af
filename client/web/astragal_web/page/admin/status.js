// The deployment at a glance, kept up to date.

import { fill, html, panel } from "../shell/dom.js";
import { duration, labelFor } from "../shell/wording.js";
import { get, wordsFor } from "./api.js";
import { alertLine, badge, facts, heading, item, moment, roomLink, rows } from "./parts.js";

/** @import { Json } from "../../astragal.js" */
/** @import { Visit } from "./main.js" */

const PAUSE_MILLISECONDS = 2000;
const LATE_SECONDS = 5;
const FAULTS = ["unavailable", "internal"];

const figure = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 }).format;

/** A node of an older release gives no figures. @param {(number | undefined)[]} values */
const sum = (values) => values.reduce((/** @type {number} */ total, value) => total + (value ?? 0), 0);

/** Requests a second, by outcome. @param {Json[]} nodes @returns {Record<string, number>} */
function ratesOf(nodes) {
  const outcomes = [...new Set(nodes.flatMap((node) => Object.keys(node.rates ?? {})))].sort();
  return Object.fromEntries(outcomes.map((name) => [name, sum(nodes.map((node) => node.rates?.[name]))]));
}

/** @param {string} words @param {boolean} isBad */
const flagged = (words, isBad) => (isBad ? badge(words, "is-bad") : words);

/** @param {number} seconds */
function lag(seconds) {
  const unit = seconds < 120 ? 0.1 : seconds < 7200 ? 60 : 3600;
  const words = unit < 1 ? `${figure(seconds)} s` : duration(Math.round(seconds / unit) * unit);
  return flagged(words, seconds > LATE_SECONDS);
}

/** @param {Json[]} nodes @param {Json[]} consumers */
function totals(nodes, consumers) {
  const rates = ratesOf(nodes);
  const faults = sum(FAULTS.map((name) => rates[name]));
  const setAside = sum(consumers.map((consumer) => consumer.set_aside));
  const values = {
    Nodes: nodes.length,
    Connections: figure(sum(nodes.map((node) => node.connections))),
    "Rooms in use": figure(sum(nodes.map((node) => node.rooms))),
    "Requests/s": figure(sum(Object.values(rates))),
    "Faults/s": flagged(figure(faults), faults > 0),
    "Outbox lag": lag(Math.max(0, ...consumers.map((consumer) => consumer.lag))),
    "Set aside": flagged(figure(setAside), setAside > 0),
  };
  return facts(values, "totals");
}

/** @param {Json[]} nodes */
function outcomes(nodes) {
  const rates = Object.entries(ratesOf(nodes));
  if (!rates.length) return html("p", { class: "muted" }, "None in the last 10 s.");
  return facts(Object.fromEntries(rates.map(([name, rate]) => [labelFor(name), figure(rate)])));
}

/** @param {Json} node */
function nodeItem(node) {
  if (!node.host) return item(html("b", {}, node.id), html("small", {}, "It reports no load."));
  return item(
    html("b", {}, `${node.host}, process ${node.pid}`),
    facts({
      CPU: flagged(`${Math.round(node.cpu * 100)}%`, node.cpu > 0.9),
      Connections: figure(node.connections),
      Rooms: figure(node.rooms),
      "Requests/s": figure(sum(Object.values(ratesOf([node])))),
    }),
    html("small", {}, `Started ${moment(node.started_at)}`),
  );
}

/** @param {Json} consumer */
const consumerItem = (consumer) =>
  item(
    html(
      "div",
      { class: "row spread" },
      html("b", {}, consumer.name),
      html(
        "span",
        {},
        consumer.set_aside > 0 && `${figure(consumer.set_aside)} set aside · `,
        lag(consumer.lag),
      ),
    ),
  );

/** @param {Json} failure @param {HTMLElement} mark */
const failureItem = (failure, mark) =>
  item(
    html(
      "div",
      { class: "wraps" },
      html("b", {}, failure.consumer),
      mark,
      html("small", {}, moment(failure.at)),
    ),
    html("p", {}, failure.error),
    failure.room && html("small", {}, `Event ${failure.event} of `, roomLink(failure.room)),
  );

/** @param {Json} consumer */
function failuresOf({ last_failure: last, latest }) {
  const isSetAside = latest.some((/** @type {Json} */ failure) => failure.event === last?.event);
  return [
    ...(last && !isSetAside ? [failureItem(last, badge("Last failed try", "is-waiting"))] : []),
    ...latest.map((/** @type {Json} */ failure) => failureItem(failure, badge("Set aside", "is-bad"))),
  ];
}

/** @param {Visit} visit */
export async function statusScreen({ signal }) {
  const alert = alertLine();
  const [top, nodeList, rateList, consumerList, failureList] = Array.from({ length: 5 }, () => html("div"));
  let heard = 0;

  async function update() {
    const { nodes, consumers } = await get(["admin", "status"], { signal });
    heard = Date.now() / 1000;
    fill(alert);
    fill(top, totals(nodes, consumers));
    fill(nodeList, rows(nodes.map(nodeItem), "None is running."));
    fill(rateList, outcomes(nodes));
    fill(consumerList, rows(consumers.map(consumerItem), "None."));
    fill(failureList, rows(consumers.flatMap(failuresOf), "None."));
  }

  async function keepUpdating() {
    if (signal.aborted) return;
    await update().catch((error) =>
      fill(alert, `${wordsFor(error)} These figures are from ${moment(heard)}.`),
    );
    setTimeout(keepUpdating, PAUSE_MILLISECONDS);
  }

  await update();
  setTimeout(keepUpdating, PAUSE_MILLISECONDS);
  return [
    heading("Status"),
    alert,
    top,
    html(
      "div",
      { class: "halves" },
      html(
        "div",
        { class: "column" },
        panel("Nodes", "card", nodeList),
        panel("Requests a second", "card", rateList),
      ),
      html(
        "div",
        { class: "column" },
        panel("Outbox lag by consumer", "card", consumerList),
        panel("Failed deliveries", "card", failureList),
      ),
    ),
  ];
}
