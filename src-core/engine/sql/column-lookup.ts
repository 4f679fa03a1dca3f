// Finds the column that a caller meant by a name that it guessed.
import { extractStems } from '../../common/text.ts';
import type { Column, Table } from './table.ts';

/** From strictest to loosest. Only a `candidate` is another name than the caller's, so only that is reported. */
export type MatchLevel = 'exact' | 'ending' | 'candidate';

/** Words that change what a column means: `user_id` and `user_count` are not `user`. */
const QUALIFIER_STEMS = new Set(
  extractStems('id ids count url type total num number is has max min avg pct percent rate'),
);
/** Names that services use for the same part of a message or an event. */
const SYNONYM_GROUPS = [
  ['time', 'timestamp', 'ts', 'datetime', 'date', 'date_time', '@timestamp'],
  ['user', 'username', 'author', 'sender', 'speaker', 'nick'],
  ['text', 'message', 'msg', 'body', 'content'],
];
const MAX_EXTRA_WORD_COUNT = 2;
const MAP_KEY_NAMES = ['key', 'name', 'path', 'id'];

/** Returns the columns that `name` may mean at `level`. More than one is ambiguous. */
export function findColumns(table: Table, name: string, level: MatchLevel): Column[] {
  const exact = table.findColumn(name);
  if (exact || level === 'exact') return exact ? [exact] : [];
  const endings = findByEnding(table, name);
  return endings.length > 0 || level === 'ending' ? endings : findCandidates(table, name);
}

/** Also accepts a name that starts with the list's own path. */
function findByEnding(table: Table, name: string): Column[] {
  const ending = `.${name.toLowerCase()}`;
  const matches = table.columns.filter((column) => column.name.toLowerCase().endsWith(ending));
  // A capitalized name means a user's field, such as `Name`, rather than the `name` of a nested object.
  const exactCase = /^\p{Lu}/u.test(name) ? matches.filter((column) => column.name.endsWith(`.${name}`)) : [];
  if (matches.length > 0) return exactCase.length > 0 ? exactCase : matches;
  return table.columns.filter((column) => `.${table.definition.name}.${column.name}`.toLowerCase().endsWith(ending));
}

function findCandidates(table: Table, name: string): Column[] {
  const stems = extractStems(name);
  const joined = stems.join('');
  const columns = table.columns.map((column) => ({ column, stems: extractStems(column.name) }));
  const compactName = removeSeparators(name);
  const respelled = columns.filter(
    (each) => each.stems.join('') === joined || removeSeparators(each.column.name) === compactName,
  );
  if (respelled.length > 0) return respelled.map(({ column }) => column);
  const extended = columns.filter((each) => each.column.isScalar && isExtension(each.stems, stems));
  if (extended.length > 0) return extended.map(({ column }) => column);
  const synonyms = findSynonyms(table, name);
  if (synonyms.length > 0) return synonyms;
  const mapKey = MAP_KEY_NAMES.includes(name.toLowerCase()) && table.findColumn('_key');
  return mapKey ? [mapKey] : [];
}

export const getSynonyms = (name: string): string[] =>
  SYNONYM_GROUPS.find((group) => group.includes(name.toLowerCase())) ?? [];

function findSynonyms(table: Table, name: string): Column[] {
  const synonyms = getSynonyms(name);
  return table.columns.filter((column) => column.isScalar && synonyms.includes(column.name.toLowerCase()));
}

const removeSeparators = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/** True when `longer` has every word of `shorter`, and no other word that changes its meaning. */
function isExtension(longer: string[], shorter: string[]): boolean {
  const extraStems = longer.filter((stem) => !shorter.includes(stem));
  return (
    shorter.length > 0 &&
    extraStems.length <= MAX_EXTRA_WORD_COUNT &&
    shorter.every((stem) => longer.includes(stem)) &&
    !extraStems.some((stem) => QUALIFIER_STEMS.has(stem))
  );
}
