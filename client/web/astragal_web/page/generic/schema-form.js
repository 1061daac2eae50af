// Form controls from JSON Schema, as the server writes it for options and actions.

import { button, field, html } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { labelFor, spaced } from "../shell/wording.js";

/** @import { Json } from "../../astragal.js" */
/** @import { Child } from "../shell/dom.js" */

/** @typedef {{element: HTMLElement, read: () => any}} Control `read` gives undefined for a field left empty. */
/** @typedef {{label: string, required: boolean, defs: Json, depth: number}} Place */

/** A type that contains itself would never end, so below this it is written as JSON. */
const DEEPEST = 6;

/** @type {Record<string, string>} */
const KINDS = {
  null: "None",
  boolean: "Yes or no",
  integer: "A number",
  number: "A number",
  string: "Text",
  array: "A list",
  object: "Details",
};

/** @param {Json} schema @param {Json} defs @returns {Json} */
const resolved = ({ $ref, ...schema }, defs) => ({ ...defs[$ref?.split("/").at(-1)], ...schema });

/** @param {string} label @param {Child[]} children */
const group = (label, ...children) => html("fieldset", {}, html("legend", {}, label), ...children);

/** @param {string[]} labels @param {number} chosen */
const menu = (labels, chosen) =>
  html(
    "select",
    {},
    labels.map((label, index) => html("option", { selected: index === chosen }, label)),
  );

/** @param {Json} schema @param {Place} place @returns {Control} */
function choice(schema, { label, required }) {
  /** @type {unknown[]} */
  const values = required || "default" in schema ? schema.enum : [undefined, ...schema.enum];
  const words = values.map((value) => (value === undefined ? "Default" : spaced(`${value ?? "None"}`)));
  const select = menu(words, values.indexOf(schema.default));
  return { element: field(label, select), read: () => values[select.selectedIndex] };
}

/** @param {Json} schema @param {Place} place @returns {Control} */
function checkbox(schema, { label }) {
  const input = html("input", { type: "checkbox", checked: Boolean(schema.default) });
  return { element: html("label", { class: "check" }, input, label), read: () => input.checked };
}

/** @param {Json} schema @param {Place} place @returns {Control} */
function number(schema, { label, required }) {
  const isWhole = schema.type === "integer";
  const input = html("input", {
    type: "number",
    min: schema.minimum ?? schema.exclusiveMinimum + Number(isWhole),
    max: schema.maximum ?? schema.exclusiveMaximum - Number(isWhole),
    step: isWhole ? 1 : "any",
    value: schema.default,
    required,
  });
  for (const bound of ["min", "max"]) if (input.getAttribute(bound) === "NaN") input.removeAttribute(bound);
  return { element: field(label, input), read: () => (input.value ? input.valueAsNumber : undefined) };
}

/** @param {Json} schema @param {Place} place @returns {Control} */
function text(schema, { label, required }) {
  const input = html("input", {
    minlength: schema.minLength,
    maxlength: schema.maxLength,
    value: schema.default,
    required: required && schema.minLength > 0,
    autocomplete: "off",
    autocapitalize: "off",
  });
  const read = () => input.value || (required || schema.default ? "" : undefined);
  return { element: field(label, input), read };
}

/** For what has no better control. @param {Json} schema @param {Place} place @returns {Control} */
function json(schema, { label, required }) {
  const input = html("textarea", { rows: 2, required, spellcheck: "false" }, JSON.stringify(schema.default));
  const read = () => (input.value.trim() ? JSON.parse(input.value) : undefined);
  input.oninput = () => {
    try {
      read();
      input.setCustomValidity("");
    } catch {
      input.setCustomValidity('Write this as JSON, such as 3, "text", [1, 2] or {"a": 1}.');
    }
  };
  return { element: field(`${label} (JSON)`, input), read };
}

/** @param {Json} schema @param {any} value */
const startingAt = (schema, value) => (value === undefined ? schema : { ...schema, default: value });

/** @param {Json} schema @param {Place} place @returns {Control} */
function list(schema, place) {
  const { minItems = 0, maxItems = Infinity, prefixItems, default: values = [] } = schema;
  /** @param {number} index */
  const entry = (index) =>
    control(startingAt(prefixItems?.[index] ?? schema.items ?? {}, values[index]), {
      ...place,
      label: `${place.label} ${index + 1}`,
      required: true,
    });
  const entries = Array.from({ length: Math.max(minItems, values.length) }, (_, index) => entry(index));
  const rows = html("div", { class: "fields" });
  /** @param {"plus" | "minus"} symbol @param {string} label @param {() => unknown} change */
  const resizer = (symbol, label, change) =>
    button(icon(symbol), () => (change(), draw()), {
      class: "square",
      "aria-label": label,
      "data-repeats": true,
    });
  const more = resizer("plus", `Add to ${place.label}`, () => entries.push(entry(entries.length)));
  const fewer = resizer("minus", `Remove from ${place.label}`, () => entries.pop());

  function draw() {
    rows.replaceChildren(...entries.map(({ element }) => element));
    [more.disabled, fewer.disabled] = [entries.length >= maxItems, entries.length <= minItems];
  }

  draw();
  const element = group(place.label, rows, minItems < maxItems && html("div", { class: "row" }, more, fewer));
  return { element, read: () => entries.map(({ read }) => read()) };
}

/** @param {Json} schema @param {Place} place @returns {Control} */
function properties(schema, place) {
  const controls = Object.entries(schema.properties).map(([name, inner]) => {
    const required = Boolean(schema.required?.includes(name));
    const label = labelFor(name);
    return { name, ...control(startingAt(inner, schema.default?.[name]), { ...place, label, required }) };
  });
  const element = html(
    "div",
    { class: "fields" },
    controls.map(({ element }) => element),
  );
  return { element, read: () => Object.fromEntries(controls.map(({ name, read }) => [name, read()])) };
}

/** @param {Json} schema @param {unknown} value */
function fits({ type, enum: values }, value) {
  if (values) return values.includes(value);
  const kind = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  return type === kind || (type === "integer" && Number.isInteger(value));
}

/** A menu of the kinds that a field may be, and the chosen kind's control. @param {Json} schema @param {Place} place @returns {Control} */
function union(schema, place) {
  /** @type {Json[]} */
  const kinds = schema.anyOf.flatMap((/** @type {Json} */ kind) => kind.anyOf ?? kind);
  const variants = kinds.map((kind) => resolved(kind, place.defs));
  if (!place.required && !("default" in schema)) variants.unshift({ title: "Default", const: undefined });
  const usual = variants.findIndex((variant) => fits(variant, schema.default));
  const select = menu(
    variants.map((variant) => variant.title ?? KINDS[variant.type] ?? "One of"),
    usual,
  );
  const slot = html("div");
  let chosen = fixed(null);

  function choose() {
    const start = select.selectedIndex === usual ? schema.default : undefined;
    chosen = control(startingAt(variants[select.selectedIndex], start), { ...place, required: true });
    slot.replaceChildren(chosen.element);
  }

  select.ariaLabel = `${place.label}: kind`;
  select.onchange = choose;
  choose();
  return { element: group(place.label, select, slot), read: () => chosen.read() };
}

/** @param {unknown} value @returns {Control} */
const fixed = (value) => ({ element: html("span", { hidden: true }), read: () => value });

/** @param {Json} given @param {Place} outer @returns {Control} */
function control(given, outer) {
  const place = { ...outer, depth: outer.depth + 1 };
  const schema = resolved(given, place.defs);
  if ("const" in schema || schema.type === "null") return fixed("const" in schema ? schema.const : null);
  if (schema.enum) return schema.enum.length === 1 ? fixed(schema.enum[0]) : choice(schema, place);
  if (schema.type === "boolean") return checkbox(schema, place);
  if (["integer", "number"].includes(schema.type)) return number(schema, place);
  if (schema.type === "string") return text(schema, place);
  if (place.depth > DEEPEST) return json(schema, place);
  if (schema.anyOf) return union(schema, place);
  // Its schema does not say what such a field is by default, so it must be possible to leave it out.
  if (!place.required && !("default" in schema) && schema.type) return union({ anyOf: [schema] }, place);
  if (schema.type === "array") return list(schema, place);
  if (!schema.properties) return json(schema, place);
  const { element, read } = properties(schema, place);
  return { element: group(place.label, element), read };
}

/** The fields of an object. @param {Json} schema @param {Json} [defs] The types that it refers to. */
export function schemaFields(schema, defs = schema.$defs ?? {}) {
  return properties(schema, { label: "", required: true, defs, depth: 0 });
}

/** A schema's description, which is a docstring: its `fields` go into italics. @param {Json} schema @returns {Child} */
export const described = ({ description }) =>
  String(description)
    .split("`")
    .map((part, index) => (index % 2 ? html("i", {}, spaced(part)) : part));
