// The sentences that table parsers add to `Document.notes`.
import { formatCount } from '../../common/text.ts';

const MAX_QUOTED_ROW_COUNT = 2;
const MAX_QUOTED_LENGTH = 100;
const MAX_LISTED_INDEX_COUNT = 5;

export function formatTotalRowsNote(rowTexts: string[]): string {
  const quotes = rowTexts.slice(-MAX_QUOTED_ROW_COUNT).map((text) => {
    const line = text.replace(/\s+/g, ' ');
    return line.length > MAX_QUOTED_LENGTH ? `${line.slice(0, MAX_QUOTED_LENGTH).toWellFormed()}…` : line;
  });
  const count = rowTexts.length;
  const subject = count === 1 ? '1 total row is' : `${formatCount(count)} total rows are`;
  return `${subject} excluded from the records${count > quotes.length ? ', ending with' : ':'} ${quotes.join(' and ')}`;
}

/** `indexes` are the zero-based positions of the rows in their table. */
export function formatLongRowsNote(indexes: number[], consequence: string): string {
  const subject = indexes.length === 1 ? '1 row has' : `${formatCount(indexes.length)} rows have`;
  const list =
    indexes.slice(0, MAX_LISTED_INDEX_COUNT).join(', ') + (indexes.length > MAX_LISTED_INDEX_COUNT ? ', …' : '');
  return `${subject} more cells than the header (index ${list}), so ${consequence}.`;
}
