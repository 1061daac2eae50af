// Building the page. Strings always become text nodes, so nothing that a player writes can be markup.

/** @typedef {Node | string | number | false | null | undefined} Part */
/** @typedef {Part | Part[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** @param {Child[]} children */
const nodes = (children) =>
  children
    .flat()
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : new Text(String(child))));

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else if (value !== null && value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Child} label @param {(event: MouseEvent) => unknown} onclick @param {Attributes} [attributes] */
export function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

/**
 * @param {(string | string[])[]} choices Each is a label, or a value and its label.
 * @param {string} [chosen] A value. @param {Attributes} [attributes]
 */
export function menu(choices, chosen, attributes) {
  const options = choices.map((choice) => {
    const [value, label = value] = [choice].flat();
    return html("option", { value, selected: value === chosen }, label);
  });
  return html("select", attributes, options);
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  return html("label", { class: "field" }, html("span", {}, label), control);
}

/** @param {Attributes} attributes @param {() => unknown} submit @param {Child[]} children */
export function form(attributes, submit, ...children) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    submit();
  };
  return html("form", { ...attributes, onsubmit }, ...children);
}

/** @param {string} title @param {string} kind @param {Child[]} children */
export function panel(title, kind, ...children) {
  return html("section", { class: `panel ${kind}` }, html("h2", {}, title), ...children);
}

/** A name, set apart so that right-to-left text in it cannot reorder the words around it. @param {string} text */
export const named = (text) => html("bdi", {}, text);

/** Makes each `isolated` name an element, which is cut short before the words around it are. @param {Child} text */
export function withNames(text) {
  if (typeof text !== "string") return text;
  return text
    .split(/\u2068(.*?)\u2069/)
    .map((part, index) => (index % 2 ? html("bdi", { class: "cut" }, part) : part));
}

/** Words for screen readers alone. @param {string} text */
export const unseen = (text) => html("span", { class: "unseen" }, text);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** An open dialog covers everything outside it, and hides it from screen readers. */
export const topmost = () => [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;

/**
 * Give a container new children, unless they look as the old ones do: then the old ones stay, listeners and
 * all, and a tap in progress is not lost. Focus passes to the new element with the same `data-key` or text.
 * @param {Element} container @param {Child[]} children
 */
export function fill(container, ...children) {
  const fresh = nodes(children);
  const old = container.childNodes;
  if (fresh.length === old.length && fresh.every((node, index) => node.isEqualNode(old[index]))) return;
  const identity = (/** @type {Element} */ element) =>
    element.getAttribute("data-key") ?? element.textContent;
  const focused = container.contains(document.activeElement) ? document.activeElement : null;
  container.replaceChildren(...fresh);
  if (!focused) return;
  const controls = /** @type {HTMLElement[]} */ ([...container.querySelectorAll("button, a, [tabindex]")]);
  controls.find((control) => identity(control) === identity(focused))?.focus({ preventScroll: true });
}

let lastInput = "";
for (const type of ["keydown", "pointerdown"])
  addEventListener(type, () => (lastInput = type), { capture: true });

export const isUsingKeys = () => lastInput === "keydown";

/** Whether a key press is meant for a text field, a dialog or the browser. @param {KeyboardEvent} event */
export function isSpokenFor(event) {
  const inside = event.target instanceof Element && event.target.closest("input, select, textarea, dialog");
  return Boolean(inside) || event.ctrlKey || event.metaKey || event.altKey;
}
