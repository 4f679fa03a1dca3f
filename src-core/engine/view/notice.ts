// The opening lines of a view: what it covers, what it omits, and whether its matches are weak.
import { GAP, formatNoticeTag } from '../../api/markers.ts';
import { sortByScore } from '../../common/sorting.ts';
import { formatCount } from '../../common/text.ts';
import { describeListItems, getNodePath, type DocumentSchema } from '../schema/document-schema.ts';
import { getLineStarts } from '../schema/lines.ts';
import { type Path } from '../schema/paths.ts';
import type { SearchContext } from '../search/search-context.ts';
import { isWeaklyMatched } from '../search/order.ts';
import { countTokens } from '../values/tokens.ts';
import type { Fragment } from './fragments.ts';
import { truncateLine } from './quote.ts';

const USAGE_HINT = `${GAP} marks a gap; winnow_query gets the rest.`;
const MAX_LIST_COUNT = 2;
const MAX_NOTE_COUNT = 3;
const MAX_NOTE_LENGTH = 300;
const MAX_NOUN_LENGTH = 160;

/** Omits the list and field names when the notice would exceed `maxTokens`. */
export function renderNotice(schema: DocumentSchema, handle: string, fragments: Fragment[], maxTokens: number): string {
  const fullNotice = renderFullNotice(schema, handle, fragments);
  return countTokens(fullNotice) <= maxTokens
    ? fullNotice
    : `${formatNoticeTag(handle)} Partial: ${fragments.length} exact excerpts. ${USAGE_HINT}`;
}

function renderFullNotice(schema: DocumentSchema, handle: string, fragments: Fragment[]): string {
  const fragmentsByList = new Map<Path, Fragment[]>();
  for (const fragment of fragments) {
    const list = fragment.kind === 'row' ? getNodePath(schema, fragment.node) : schema.paths.text;
    if (list.isItem) fragmentsByList.getOrInsertComputed(list, () => []).push(fragment);
  }
  if (schema.lists[0] && fragments.length === 0) fragmentsByList.set(schema.lists[0], []);
  const lists = sortByScore(fragmentsByList, ([, items]) => items.length).slice(0, MAX_LIST_COUNT);
  const coverage = lists.map(
    ([list, items]) =>
      `${items.length} of ${formatCount(list.nodes.length)} ${truncateLine(describeListItems(schema, list), MAX_NOUN_LENGTH)}`,
  );
  const hasOtherFragments = lists.reduce((sum, [, items]) => sum + items.length, 0) < fragments.length;
  const { format, source } = schema.document;
  const lineCount = fragmentsByList.has(schema.paths.text) ? getLineStarts(source).length : 0;
  return [
    `${formatNoticeTag(handle)} Partial, exact excerpts`,
    ` (${format}${lineCount > 1 ? `, ${formatCount(lineCount)} lines` : ''})`,
    coverage.length > 0 ? `: ${coverage.join(', ')}${hasOtherFragments ? ', and other parts' : ''}.` : '.',
    ` ${fragments.some(({ kind }) => kind === 'row') ? 'Rows show only some values. ' : ''}${USAGE_HINT}`,
  ].join('');
}

/** Returns a line for each caveat of the parser. Excerpts of prose give no figure, so they need none. */
export function formatDocumentNotes({ document, contentKind }: DocumentSchema): string[] {
  const notes = contentKind === 'prose' ? [] : document.notes.slice(0, MAX_NOTE_COUNT);
  return notes.map((note) => `Note: ${truncateLine(note, MAX_NOTE_LENGTH)}`);
}

/** Reports weak matches, so that the caller does not take the nearest match for the answer. */
export function describeMatchQuality(context: SearchContext, hasMatches: boolean): string | undefined {
  if (context.question.isOverviewQuery) return undefined;
  if (!hasMatches) return "Nothing matched the intent's words, so this is the result's shape.";
  return isWeaklyMatched(context) ? 'These are only weak matches.' : undefined;
}
