// A list that grows by a page at each press.

import { button } from "../shell/dom.js";
import { showRefusal } from "../shell/notices.js";

/**
 * Put the first page into `list`, and give the button for the next.
 * @param {HTMLElement} list
 * @param {(cursor?: string) => Promise<{rows: HTMLElement[], cursor: string | null}>} read
 */
export async function paged(list, read) {
  /** @type {string | undefined} */
  let cursor;
  const more = button("Show more", showMore);

  async function extend() {
    // A page may be empty and still not the last.
    for (;;) {
      const page = await read(cursor);
      cursor = page.cursor ?? undefined;
      list.append(...page.rows);
      more.hidden = !cursor;
      if (page.rows.length || !cursor) return page.rows[0];
    }
  }

  async function showMore() {
    more.disabled = true;
    const first = await extend().catch(showRefusal);
    more.disabled = false;
    first?.querySelector("a")?.focus();
  }

  await extend();
  return more;
}
