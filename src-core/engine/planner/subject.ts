// Finds what a question is about: the table that it reads, and the nouns that name that table's rows.
import type { ToolCall } from '../../api/call.ts';
import { splitWords } from '../../common/words.ts';
import type { TableCatalog } from '../sql/table-catalog.ts';
import type { Table } from '../sql/table.ts';
import type { Subject } from './fields.ts';
import { parseUnit } from './literal-values.ts';
import { hasType, type Phrase, type Question } from './phrases.ts';
import { computeStem, ENTITY_NOUNS, KEYWORDS, RESULT_NOUNS, ROW_NOUNS } from './vocabulary.ts';
import { computeStems, isPlural, type Word } from './words.ts';

export type SubjectCall = Pick<ToolCall, 'tool' | 'arguments'>;

const MAX_ARGUMENT_LENGTH = 300;
const MAX_TABLE_COUNT = 8;
const TOOL_VERB_PATTERN = /^(?:get|list|read|open|show|find|search|fetch|query|run|call|execute)$/;
const NON_SUBJECT_KEY_PATTERN = /sort|order_?by|exclu|ignore|omit|skip|field|column|select|format|include/i;
/** Words after these describe the records, so they do not name the table. */
const PREDICATE_START_PATTERN = /^(?:ha(?:s|ve|d)|with|without|by|per|that|whose|where|in|for)$/;

/** Returns the words of `call` that describe every row of its result, such as "list_orders" or a file's name. */
function describeSubject({ tool, arguments: callArguments }: SubjectCall): string {
  const texts = Object.entries(callArguments).flatMap(([key, value]) => {
    if (typeof value !== 'string' || value.length > MAX_ARGUMENT_LENGTH || NON_SUBJECT_KEY_PATTERN.test(key)) return [];
    if (/^\s*(?:select|with)\b/i.test(value))
      return /\b(?:join|group by)\b/i.test(value) ? [] : (/\bfrom\s+(\S+)/i.exec(value)?.[1] ?? []);
    // The words of an alternative or an exclusion do not hold for every row.
    return /\b(?:or|not)\b|!=|<>|(?:^|\s)-\w+:/i.test(value) ? [] : [value.replace(/^.*[\\/](?=[^\\/]+\.\w+$)/, '')];
  });
  return [
    splitWords(tool.name)
      .filter((word) => !TOOL_VERB_PATTERN.test(word))
      .join(' '),
    ...texts,
  ].join(' ');
}

const getLastKeyStems = ({ definition }: Table): string[] => computeStems(definition.name.split('.').at(-1)!);

/** Returns the shallowest tables that the first noun names, or else the main table. */
export function selectTables(words: Word[], catalog: TableCatalog): Table[] {
  const { mainTable, tables } = catalog;
  for (const [index, { lower }] of words.entries()) {
    const stem = computeStem(lower);
    const previous = words[index - 1]?.lower ?? '';
    if (PREDICATE_START_PATTERN.test(lower) || (isPlural(previous) && /^(?:are|were|is|was)$/.test(lower))) break;
    if (KEYWORDS.has(lower) || /^(?:most|fewest|distinct|unique|different|common)$/.test(previous)) continue;
    const stems = [stem, computeStem(previous + lower)];
    if (stems.some((each) => getLastKeyStems(mainTable).includes(each))) break;
    const named = tables.filter(
      (table) =>
        stems.includes(getLastKeyStems(table).join('')) ||
        (isPlural(lower) && getLastKeyStems(table).at(-1) === stem) ||
        (index > 0 && getLastKeyStems(table).join() === `${computeStem(previous)},${stem}`),
    );
    const getDepth = ({ definition }: Table): number => definition.name.split('.').length;
    const lists = named.filter(({ definition }) => definition.rowCount > 1).sort((a, b) => getDepth(a) - getDepth(b));
    const isKey = words.some((word) => /^(?:common|frequent)$/.test(word.lower));
    if (lists[0] && !isKey)
      return lists.filter((table) => getDepth(table) === getDepth(lists[0]!)).slice(0, MAX_TABLE_COUNT);
    if (isPlural(lower) && words[index + 1]?.lower !== 'of' && words[index + 1]?.lower !== 'and') break;
  }
  return [mainTable];
}

export function readSubject(call: SubjectCall | undefined, table: Table): Subject {
  const { name } = table.definition;
  const words = splitWords(`${call ? describeSubject(call) : ''} ${name === 'text' ? '' : name}`);
  const [idPrefix, idWord] = splitWords(table.columns[0]!.name).slice(-2);
  const [, queriedTable = ''] =
    /\bselect\b.*?\bfrom\s+(\w+)/i.exec(
      Object.values(call?.arguments ?? {})
        .filter((value) => typeof value === 'string')
        .join(' '),
    ) ?? [];
  const kindWords = [
    ...words.filter((word) => isPlural(word) || word === queriedTable.toLowerCase()),
    ...(idWord === 'id' ? [idPrefix!] : []),
  ];
  // "PRs" for "pull requests".
  const acronyms = words.flatMap((word, index) =>
    index > 0 && isPlural(word) ? [`${words[index - 1]![0]}${word[0]}s`] : [],
  );
  return {
    subjectStems: new Set([...words, ...acronyms.filter((each) => !KEYWORDS.has(each))].map(computeStem)),
    kindStems: new Set(kindWords.map(computeStem)),
  };
}

/** True when `phrase` names the rows. Of text, the rows are lines and entries, never the things that they mention. */
export function isRowNoun(question: Question, phrase: Phrase): boolean {
  const { model } = question;
  const { subjectStems } = model;
  if (phrase.isTableName && !model.isText) return true;
  const stem = computeStem(phrase.words.at(-1)!.lower);
  if (phrase.words[0]!.isQuoted || (phrase.keyword && !hasType(phrase, 'verb')) || phrase.words.length > 1)
    return false;
  if (model.isText)
    return model.table.definition.rowNoun.startsWith('log') ? ROW_NOUNS.has(stem) : /^(?:passage|paragraph)/.test(stem);
  if (hasType(phrase, 'verb') && !isPlural(phrase.text)) return false;
  if (ROW_NOUNS.has(stem) || subjectStems.has(stem)) return true;
  const group = ENTITY_NOUNS.find((each) => each.has(stem));
  return group !== undefined && (!group.isDisjointFrom(subjectStems) || !hasOtherKind(question, group));
}

/** "How many cities" is not the number of rows of `list_countries`. */
const hasOtherKind = ({ model: { kindStems } }: Question, group?: Set<string>): boolean =>
  group?.isDisjointFrom(kindStems) !== false && ENTITY_NOUNS.some((each) => !each.isDisjointFrom(kindStems));

/** True when a word that the vocabulary lacks can only name the rows: no cell uses it, and they are of no other kind. */
export const canNameRows = (question: Question, { text }: Phrase): boolean =>
  !question.model.isText &&
  !parseUnit(text) &&
  !/^(?:months|years|ways)$/.test(text) &&
  !hasOtherKind(question) &&
  !question.valueIndex.hasWord(text.replace(/(?:ie)?s$/, ''));

/** True when `phrase` is in the noun phrase after "these" or "this", which can only denote the result. */
export function isDemonstrated({ phrases }: Question, phrase: Phrase): boolean {
  const index = phrases.indexOf(phrase);
  const [first, second] = [phrases[index - 1], phrases[index - 2]];
  const isDemonstrative = (each: Phrase | undefined): boolean => /^th(?:is|ese)$/.test(each?.text ?? '');
  const isLastWord = isPlural(phrase.text) || (second?.text === 'this' && !phrases[index + 1]);
  return (
    !phrase.text.endsWith('ed') &&
    (isDemonstrative(first) || (isDemonstrative(second) && !first!.keyword && !isPlural(first!.text) && isLastWord))
  );
}

/** True when `phrase` describes the whole result: "the table", "this run", or a word of the tool call. */
export function isResultNoun(question: Question, phrase: Phrase): boolean {
  const { phrases } = question;
  const { subjectStems } = question.model;
  const index = phrases.indexOf(phrase);
  const stems = computeStems(phrase.text);
  const determiner = phrases.slice(0, index).findLast(({ text }) => !subjectStems.has(computeStem(text)));
  const isDefinite = /^(?:the|our|my)$/.test(determiner?.text ?? '');
  if (phrase.number ?? phrase.date) return false;
  return (
    (isDemonstrated(question, phrase) && phrase.fields.every(({ distance }) => distance > 0)) ||
    (stems.length > 0 && stems.every((stem) => subjectStems.has(stem))) ||
    (isDefinite && stems.length === 1 && RESULT_NOUNS.has(stems[0]!) && !isPlural(phrase.text))
  );
}
