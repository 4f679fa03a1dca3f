/** Bounds a listing whose server returns a new cursor on every page. */
const MAX_PAGE_COUNT = 1000;

/** An empty string is a valid cursor, so only an absent or null value ends a list. */
export const hasCursor = (cursor: unknown): boolean => cursor !== undefined && cursor !== null;

/**
 * Calls `fetchPage`, which returns the next cursor, until the list ends or a cursor repeats. A server that ends its list
 * with an empty cursor sends its first page twice, so `fetchPage` must accept duplicate items.
 */
export async function fetchAllPages(fetchPage: (cursor: unknown) => Promise<unknown>): Promise<void> {
  const seenCursors = new Set<unknown>();
  let cursor = await fetchPage(undefined);
  while (hasCursor(cursor) && !seenCursors.has(cursor) && seenCursors.add(cursor).size < MAX_PAGE_COUNT) {
    cursor = await fetchPage(cursor);
  }
}
