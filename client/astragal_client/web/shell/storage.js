// What this browser remembers. Storage may be forbidden, full or edited, and the page works without it.

/** @template T @param {string} key @param {T} otherwise Also says which type to expect. @returns {T} */
export function recall(key, otherwise) {
  try {
    const value = JSON.parse(localStorage.getItem(`astragal.${key}`) ?? "null");
    return value?.constructor === otherwise?.constructor ? value : otherwise;
  } catch {
    return otherwise;
  }
}

/** @param {string} key @param {unknown} value */
export function remember(key, value) {
  try {
    localStorage.setItem(`astragal.${key}`, JSON.stringify(value));
  } catch {
    // It will be asked for again.
  }
}
