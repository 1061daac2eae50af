// Programs' words, made fit for people.

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** `hearts_broken` as "hearts broken". @param {string} name */
export const spaced = (name) => name.replaceAll("_", " ");

/** `hearts_broken` as "Hearts broken". @param {string} name */
export const labelFor = (name) => capitalised(spaced(name));

/** A choice for a `menu`. @param {string} name */
export const labelled = (name) => [name, labelFor(name)];

/** Keeps right-to-left text in a name from reordering the sentence around it. @param {string} name */
export const isolated = (name) => `\u2068${name}\u2069`;

/** @param {number | string} count @param {string} one @param {string} [several] */
export const counting = (count, one, several = `${one}s`) =>
  `${count} ${Number(count) === 1 ? one : several}`;

/** A time exactly, in the largest unit that divides it. @param {number} seconds */
export function duration(seconds) {
  if (seconds % 86_400 === 0) return counting(seconds / 86_400, "day");
  if (seconds % 3600 === 0) return `${seconds / 3600} h`;
  return seconds > 60 && seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
}

/** @type {[string, number][]} */
const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

/** A time in its largest unit that it has two of, rounded down. @param {number} seconds */
export function roughly(seconds) {
  if (seconds < 60) return "under a minute";
  const [unit, length] = UNITS.find(([, length]) => seconds >= 2 * length) ?? UNITS[2];
  return counting(Math.floor(seconds / length), unit);
}

/** @param {number} seconds */
export const ago = (seconds) => (seconds < 60 ? "just now" : `${roughly(seconds)} ago`);

/** @type {Record<string, string>} */
const BOUNDS = { ">=": "at least", "<=": "at most", ">": "more than", "<": "less than" };

/** What the server's validator may say of a field. @type {[RegExp, (...parts: string[]) => string][]} */
const COMPLAINTS = [
  [/^Expected `str` of length (\S+) (\d+)/, (op, n) => `must have ${BOUNDS[op]} ${counting(n, "character")}`],
  [
    /^Expected `\w+` of length (?:([<>]=) )?(\d+)/,
    (op, n) => `must have ${BOUNDS[op] ?? "exactly"} ${counting(n, "entry", "entries")}`,
  ],
  [/^Expected `\w+` ([<>]=?) (\S+?)(?:\.0)?$/, (op, n) => `must be ${BOUNDS[op]} ${n}`],
  [/^Expected `\w+` that's a multiple of (\S+)/, (n) => `must be a multiple of ${n}`],
  [/^Expected `int/, () => "must be a whole number"],
  [/^Object missing required field `(\w+)`/, (name) => `needs its ${spaced(name)}`],
  [/^(?:Expected `|Invalid |Object contains |Number out of range)/, () => "is not in the right form"],
];

/** A refusal as a sentence. @param {{code?: string, message: string}} refusal */
export function plainly({ code, message }) {
  const parts = code === "bad_request" && /^\w+: (.*?)(?: - at `(.*?)`(.*))?$/s.exec(message);
  if (!parts) {
    const unquoted = message.replace(/`(\w*)`?/g, (_, name) => spaced(name));
    return capitalised(unquoted.replace(/(\d{3,}) s more/, (_, seconds) => `another ${roughly(+seconds)}`));
  }
  const [, complaint, path = "", rest = ""] = parts;
  const field = labelFor(path.match(/[a-z]\w*/gi)?.at(-1) ?? "the form");
  const entry = /\[(\d+)\]$/.exec(path);
  for (const [pattern, words] of COMPLAINTS) {
    const found = pattern.exec(complaint);
    if (found) return `${field}${entry ? ` ${Number(entry[1]) + 1}` : ""} ${words(...found.slice(1))}${rest}`;
  }
  return capitalised(complaint.replaceAll("`", ""));
}
