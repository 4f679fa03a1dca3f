// Finds the cells that spell a run of the question's words, in one pass over the table.
import { normalizeNfkc } from '../../common/text.ts';
import type { Field, TableModel } from './fields.ts';
import { computeStems, type Word } from './words.ts';

export interface ValueMatch {
  field: Field;
  /** Every spelling of the value in the column. */
  cells: Set<string>;
  /** Set when some cell is a delimited list, such as "bug, ui", that has the value as this item. */
  listItem?: string;
  /** Set when the cells are identifiers that start with this text. */
  prefix?: string;
}

export interface ValueIndex {
  findValues(text: string): ValueMatch[];
  /** Finds the one category of a column that has `name` as a word, such as "Ada Lovelace" for "Ada". */
  findLongerValues(name: string): ValueMatch[];
  /** Finds the category that shortens `word`, such as "WARN" for "warnings" and "Europe" for "European". */
  findAbbreviations(word: string): ValueMatch[];
  /** Finds a family of identifiers, such as "lib-a" and "lib-a-dev" for "lib-a". */
  findPrefixedValues(prefix: string): ValueMatch[];
  /** True when a short cell has a word that starts with `prefix`. */
  hasWord(prefix: string): boolean;
}

const MAX_VALUE_LENGTH = 120;
const DERIVATION_SUFFIX_PATTERN = /(?:ings?|[ei]?ans?|ese|ish)$/;
const MIN_ROOT_LENGTH = 4;
const MAX_NAME_WORD_COUNT = 3;
const MAX_CATEGORY_DISTINCT_RATIO = 0.7;
/** The stemmer leaves at least this many characters of a word unchanged. */
const PREFIX_LENGTH = 2;
const LIST_PATTERN = /^(?:[^\s,;|]+(?: [^\s,;|]+){0,2}(?:[;|] ?|,(?!\d{3}) ?|$)){2,}$/;

const foldText = (text: string): string =>
  text
    .trim()
    .toLowerCase()
    .replace(/['’]s\b|\.$/g, '');

/** Punctuation distinguishes values such as "C++" and "C#", so only plain words are stemmed. */
const computeStemKey = (text: string): string =>
  /^\p{L}+(?:[ _-]\p{L}+)*$/u.test(text) && text.length > 3 ? computeStems(text).join(' ') : foldText(text);

export function createValueIndex(model: TableModel, words: Word[]): ValueIndex {
  // A log's template repeats its text, and is the most costly column to compute.
  const fields = model.fields.filter(({ column }) => !model.isText || column.name !== 'template');
  const prefixes = new Set(
    words.map(({ lower }) => RegExp.escape(lower.slice(0, PREFIX_LENGTH + 1).replace(/(?<=..)[^\d]$/, ''))),
  );
  const startPattern = new RegExp(`^\\s*(?:${[...prefixes].join('|')})`, 'i');
  const matchesByText = new Map<string, Map<Field, ValueMatch>>();
  const matchesByStems = new Map<string, Map<Field, ValueMatch>>();
  const questionText = words.map(({ lower }) => foldText(lower)).join(' ');
  const questionStems = new Set(words.flatMap(({ text }) => computeStems(text)));

  function addValue(field: Field, cell: string, text: string, isListItem: boolean): void {
    if (!startPattern.test(text)) return;
    const [firstWord = ''] = /\p{L}+/u.exec(text) ?? [];
    const folded = foldText(text);
    const isCandidate = questionText.includes(folded.replaceAll(',', ' ,')) || questionText.includes(folded);
    if (!isCandidate && (/\d/.test(text) || !questionStems.has(computeStems(firstWord)[0] ?? ''))) return;
    for (const [matches, key] of [
      [matchesByText, folded],
      [matchesByStems, computeStemKey(text.trim())],
    ] as const) {
      const match = matches.getOrInsertComputed(key, () => new Map()).getOrInsert(field, { field, cells: new Set() });
      if (isListItem) match.listItem = text.trim();
      else match.cells.add(cell);
    }
  }

  for (const field of fields) {
    const visitedCells = new Set<string>();
    field.visitValues(MAX_VALUE_LENGTH, (cell) => {
      const text = normalizeNfkc(cell);
      const isList = /[,;|]/.test(text) && !field.isArray && LIST_PATTERN.test(text);
      if ((!isList && !startPattern.test(text)) || visitedCells.has(cell)) return;
      visitedCells.add(cell);
      addValue(field, cell, text, false);
      if (isList) for (const item of text.split(/[,;|]/)) addValue(field, cell, item, true);
    });
  }

  const findCells = (pattern: RegExp): ValueMatch[] =>
    fields.flatMap((field) => {
      const cells = new Set<string>();
      field.visitValues(MAX_VALUE_LENGTH, (cell) => pattern.test(cell) && cells.add(cell));
      return cells.size > 0 ? [{ field, cells }] : [];
    });

  return {
    findValues(text) {
      const exactMatches = matchesByText.get(foldText(text)) ?? new Map<Field, ValueMatch>();
      // The exact spelling hides other forms of the word in its column and in deeper ones. A nested "run" is not "running".
      const exactDepth = Math.min(...exactMatches.keys().map(({ depth }) => depth));
      const stemMatches = [
        ...new Map([...(matchesByStems.get(computeStemKey(text)) ?? []), ...exactMatches]).values(),
      ].filter(({ field }) => exactMatches.has(field) || field.depth <= (text.endsWith('ing') ? 1 : exactDepth));
      // "Processing" and "processed" share a stem but are different states.
      const otherEnding = /ed$/i.test(text) ? /ing$/i : /ing$/i.test(text) ? /ed$/i : undefined;
      const matches = stemMatches.filter(({ cells }) => !cells.values().some((cell) => otherEnding?.test(cell)));
      const wholeMatches = matches.filter(({ cells }) => cells.size > 0);
      return wholeMatches.length > 0 ? wholeMatches : matches;
    },
    findLongerValues(name) {
      const pattern = new RegExp(`^[^/]*(?<![\\p{L}\\p{N}_./-])${RegExp.escape(name)}(?![\\p{L}\\p{N}_-])[^/]*$`, 'iu');
      const matches = findCells(pattern).filter(({ field }) => {
        const samples = field.getSamples();
        return new Set(samples).size <= MAX_CATEGORY_DISTINCT_RATIO * samples.length;
      });
      const isName = (cell: string): boolean =>
        cell.split(' ').length <= MAX_NAME_WORD_COUNT && !/\b(?:non?|not)\b/i.test(cell);
      return matches.every(({ cells }) => cells.size === 1 && cells.values().every(isName)) ? matches : [];
    },
    findAbbreviations(word) {
      const root = word.replace(DERIVATION_SUFFIX_PATTERN, '');
      if (root === word || root.length < MIN_ROOT_LENGTH) return [];
      return findCells(new RegExp(`^${RegExp.escape(root)}(?:[aeoy]|ia)?$`, 'i'));
    },
    findPrefixedValues: (prefix) =>
      findCells(new RegExp(`^${RegExp.escape(prefix)}[-.:/]\\S+$`, 'i')).map((match) => ({ ...match, prefix })),
    hasWord: (prefix) => findCells(new RegExp(`\\b${RegExp.escape(prefix)}`, 'i')).length > 0,
  };
}
