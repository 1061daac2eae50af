// Any JSON, laid out to be read: as lists, tables and grids, or as a line of text.

import { html, named } from "../shell/dom.js";
import { labelFor, spaced } from "../shell/wording.js";

/** @import { Json } from "../../astragal.js" */
/** @import { Child } from "../shell/dom.js" */

/** @typedef {(seat: number) => string | undefined} Names */

const SEAT_KEY = /^(seats?|winners?|losers?|dealer|.*_seats?)$/;
const GRID_KEY = /board|cells|grid|squares|tiles/;

const isScalar = (/** @type {unknown} */ value) => value === null || typeof value !== "object";
const isRecord = (/** @type {unknown} */ value) => !isScalar(value) && !Array.isArray(value);

/** @param {any} value @param {Names} [names] @param {string} [key] The field that holds it. @returns {string} */
export function inWords(value, names, key = "") {
  if (Array.isArray(value)) {
    const parts = value.map((entry) => inWords(entry, names, key));
    return parts.join(value.every(isScalar) ? " " : " | ") || "none";
  }
  if (isRecord(value)) {
    const parts = Object.entries(value).map(([name, inner]) => {
      const words = inWords(inner, names, name);
      return `${spaced(name)} ${isRecord(inner) ? `(${words})` : words}`;
    });
    return parts.join(", ");
  }
  if (typeof value === "boolean") return value ? "yes" : "no";
  return (typeof value === "number" && SEAT_KEY.test(key) && names?.(value)) || `${value ?? "–"}`;
}

/** A table may be wider than a phone, so it scrolls, by keyboard too. @param {string} kind @param {string} key @param {Child[]} rows */
const table = (kind, key, ...rows) =>
  html(
    "div",
    { class: "scrolls", tabindex: 0, role: "group", "aria-label": labelFor(key) },
    html("table", { class: kind }, ...rows),
  );

/** @param {Child[]} cells @param {"td" | "th"} [tag] */
const row = (cells, tag = "td") => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));

/** The rows of a board, if this looks like one. @param {any[]} values @param {string} key @returns {any[][] | null} */
function gridOf(values, key) {
  const side = Math.sqrt(values.length);
  if (values.every(isScalar)) {
    if (!GRID_KEY.test(key)) return null;
    const isDrawn = values.every((line) => typeof line === "string" && line.length === values[0].length);
    if (isDrawn && values[0].length > 2) return values.map((line) => [...line]);
    if (side < 2 || !Number.isInteger(side)) return null;
    return Array.from({ length: side }, (_, index) => values.slice(index * side, (index + 1) * side));
  }
  const isRow = (/** @type {unknown} */ line) =>
    Array.isArray(line) && line.length > 0 && line.length === values[0].length && line.every(isScalar);
  return values.every(isRow) ? values : null;
}

/** @param {any} value @param {Names} names @param {string} [key] @returns {HTMLElement} */
export function readable(value, names, key = "") {
  if (isScalar(value)) return named(inWords(value, names, key));
  if (!Object.keys(value).length) return html("span", { class: "muted" }, "none");
  if (!Array.isArray(value)) {
    const entries = Object.entries(value).map(([name, inner]) =>
      html("div", {}, html("dt", {}, labelFor(name)), html("dd", {}, readable(inner, names, name))),
    );
    return html("dl", {}, entries);
  }
  const grid = gridOf(value, key);
  if (grid) return table("grid", key, ...grid.map((cells) => row(cells.map((cell) => inWords(cell ?? "")))));
  if (value.every(isRecord)) {
    const columns = [...new Set(value.flatMap(Object.keys))];
    const cells = (/** @type {Json} */ entry) =>
      columns.map((name) => readable(entry[name] ?? null, names, name));
    return table(
      "records",
      key,
      row(columns.map(labelFor), "th"),
      ...value.map(cells).map((line) => row(line)),
    );
  }
  const entries = value.map((entry) => html("li", {}, readable(entry, names, key)));
  return html("ol", { class: value.every(isScalar) ? "tokens" : "entries" }, entries);
}
