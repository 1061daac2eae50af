// Animation that gives way: to a preference for reduced motion, and to a tab that nobody is looking at.

const reduced = matchMedia("(prefers-reduced-motion: reduce)");

export const prefersStillness = () => reduced.matches;

/** @param {number} milliseconds @returns {Promise<void>} */
export function pause(milliseconds) {
  return new Promise((resolve) => (document.hidden ? resolve() : setTimeout(resolve, milliseconds)));
}

/** @param {Element} element @param {Keyframe[]} keyframes @param {number} duration @param {string} [easing] */
export async function animate(element, keyframes, duration, easing = "linear") {
  if (prefersStillness() || document.hidden) return;
  element.animate(keyframes, { duration, easing, fill: "forwards" });
  // Not the animation's own promise: that never settles if the tab is hidden meanwhile.
  await pause(duration);
}
