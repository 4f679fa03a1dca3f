// Groups a question's words into phrases, each with every reading that the grammar and the table give it.
import { splitWords } from '../../common/words.ts';
import { findFields, isFlagField, type Field, type FieldMatch, type TableModel } from './fields.ts';
import type { ValueIndex, ValueMatch } from './value-index.ts';
import { computeStem, findVerb, KEYWORDS, MEASURE_ADJECTIVES, type Keyword } from './vocabulary.ts';
import {
  isPlural,
  joinWords,
  parseDateLiteral,
  parseNumberLiteral,
  type DateLiteral,
  type NumberLiteral,
  type Word,
} from './words.ts';

export interface Phrase {
  words: Word[];
  /** In lower case. */
  text: string;
  keyword?: Keyword;
  number?: NumberLiteral;
  date?: DateLiteral;
  fields: FieldMatch[];
  values: ValueMatch[];
  isTableName?: boolean;
  /** The statement accounts for the phrase. */
  isConsumed: boolean;
}

/** A question during its translation. Each step consumes phrases. */
export interface Question {
  phrases: Phrase[];
  model: TableModel;
  valueIndex: ValueIndex;
  /** The text of all cells. */
  documentText: string;
}

/** Ends a translation: the question has a part with no reading, or with more than one. */
export class UntranslatableError extends Error {}

export function declineQuestion(reason: string): never {
  throw new UntranslatableError(reason);
}

const MAX_PHRASE_WORD_COUNT = 8;
const MAX_NAME_WORD_COUNT = 4;
/** The distance of a name that has no word but the phrase's and neutral ones. */
export const MAX_FULL_NAME_DISTANCE = 0.99;
const NAME_CONNECTORS = ['of', 'in', 'the'];

export const hasType = (phrase: Phrase | undefined, ...types: Keyword['type'][]): boolean =>
  phrase?.keyword !== undefined && types.includes(phrase.keyword.type);

const isFunctionWord = ({ lower, isQuoted }: Word): boolean =>
  !isQuoted && KEYWORDS.has(lower) && KEYWORDS.get(lower)!.type !== 'verb';

export const hasReading = ({ keyword, number, date, fields, values, isTableName }: Phrase): boolean =>
  Boolean(keyword ?? number ?? date ?? fields[0] ?? values[0] ?? isTableName);

/** Takes the longest phrase at each position. A word with no reading is a phrase too. */
export function splitPhrases(words: Word[], model: TableModel, valueIndex: ValueIndex): Phrase[] {
  const phrases: Phrase[] = [];
  for (let start = 0; start < words.length; start += phrases.at(-1)!.words.length) {
    for (let length = Math.min(MAX_PHRASE_WORD_COUNT, words.length - start); length > 0; length--) {
      const phrase = readPhrase(words.slice(start, start + length), phrases, model, valueIndex);
      if (!hasReading(phrase) && length > 1) continue;
      phrases.push(phrase);
      break;
    }
  }
  for (const index of phrases.keys()) disambiguatePhrase(phrases, index);
  return phrases;
}

/** True when the phrase at `index` follows an auxiliary and its subject, as in "did ada open" and "does the plan add". */
export function followsAuxiliarySubject(phrases: Phrase[], index: number): boolean {
  const auxiliaryIndex = phrases.slice(0, index).findLastIndex(({ text }) => /^(?:do|does|did|will)$/.test(text));
  const subject = phrases.slice(auxiliaryIndex + 1, index).filter(({ text }) => !/^(?:the|this|our)$/.test(text));
  return auxiliaryIndex >= 0 && subject.length > 0 && subject.every(({ keyword }) => !keyword);
}

/** Assigns the keywords that depend on the neighbors: a verb's other forms, an adjective after a quantity, and "under" without a number. */
function disambiguatePhrase(phrases: Phrase[], index: number): void {
  const [previous, phrase] = [phrases[index - 1], phrases[index]!];
  const { text, words, fields, values } = phrase;
  if (!previous || words.length > 1 || words[0]!.isQuoted) return;
  const following = phrases.slice(index + 1);
  const object = findNeighbor(phrases, phrase, 1);
  const hasValueObject = object !== undefined && (object.values.length > 0 || isColumnOfNext(phrases, object));
  if (text === 'under' && hasValueObject && !following.some(({ number }) => number))
    phrase.keyword = { type: 'preposition' };
  if (text === 'list' && /^(?:the|this)$/.test(previous.text)) phrase.keyword = undefined;
  if (phrase.keyword && !hasType(phrase, 'verb')) return;
  if (previous.number && MEASURE_ADJECTIVES.has(text))
    phrase.keyword = { type: 'filler', measure: MEASURE_ADJECTIVES.get(text) };
  const verb = findVerb(text);
  if (!verb) return;
  const isAgentVerb = verb.role === 'author' && previous.values.length > 0 && followsAuxiliarySubject(phrases, index);
  const isVerbPosition = /(?:ed|ing)$/.test(text) || isPlural(previous.text) || followsAuxiliarySubject(phrases, index);
  if (isAgentVerb) Object.assign(phrase, { keyword: verb, fields: [], values: [] });
  else if (isVerbPosition && values.length === 0 && fields.every(({ distance }) => distance > MAX_FULL_NAME_DISTANCE))
    phrase.keyword = verb;
}

function readPhrase(words: Word[], previous: Phrase[], model: TableModel, valueIndex: ValueIndex): Phrase {
  const spelling = joinWords(words);
  const text = spelling.toLowerCase();
  const isQuoted = words.some((word) => word.isQuoted);
  const phrase: Phrase = {
    words,
    text,
    keyword: isQuoted ? undefined : KEYWORDS.get(text),
    number: parseNumberLiteral(words),
    date: parseDateLiteral(words),
    fields: findNamedFields(words, model),
    values: words.length > 1 && isQuoted ? [] : valueIndex.findValues(spelling),
    isConsumed: false,
  };
  if (text === 'one' && previous.some((each) => hasType(each, 'comparator'))) phrase.keyword = undefined;
  if (text === 'may' && !hasType(previous.at(-1), 'preposition', 'comparator', 'and', 'or')) phrase.date = undefined;
  const isAcronym = /^[A-Z]{2,}$/.test(spelling) && hasType(phrase, 'filler', 'preposition');
  const hasDataReading = (): boolean =>
    phrase.values.length > 0 || phrase.fields.some(({ field }) => isFlagField(field));
  if (previous.length > 0 && (isAcronym || (phrase.keyword?.isOverridable && hasDataReading())))
    return { ...phrase, keyword: undefined };
  if (phrase.keyword) phrase.number = undefined;
  // A closed issue was opened too.
  if (text === 'opened')
    phrase.values = phrase.values.filter(({ cells }) => cells.values().some((cell) => /ed$/i.test(cell)));
  if (previous.length > 0 && words.length === 1 && !hasReading(phrase))
    phrase.values = findPartialValues(words[0]!, valueIndex);
  // "with all" quantifies over a record's items, which no condition here does.
  const isQuantifiedPosition =
    hasType(previous.at(-1), 'comparator') ||
    /^(?:ha(?:s|ve|d)|with|whose|where|use|than)$/.test(previous.at(-1)?.text ?? '');
  if (/^(?:all|every)$/.test(text) && isQuantifiedPosition) phrase.keyword = { type: 'unsupported' };
  if (!isQuoted && !phrase.keyword && computeStem(text.replaceAll(' ', '')) === model.nameStem)
    return { ...phrase, values: [], isTableName: true };
  if (!phrase.keyword || hasType(phrase, 'verb')) return phrase;

  // A function word is a value only in capitals ("in the US"), or directly after its column ("grade A", "priority highest").
  const isCapitalized = previous.length > 0 && /^[A-Z]/.test(spelling) && text !== 'i';
  const namedFields = previous.findLast((each) => each.text !== 'is')?.fields ?? [];
  const isGrammatical = hasType(phrase, 'filler', 'preposition', 'and', 'or');
  phrase.values = phrase.values.filter(
    ({ field, cells }) =>
      (isCapitalized && cells.has(spelling)) || (!isGrammatical && namedFields.some((match) => match.field === field)),
  );
  if (phrase.values.length > 0) phrase.keyword = undefined;
  return phrase;
}

/** Finds the values that contain `word`, start with it or shorten it. */
function findPartialValues({ text, lower, isQuoted }: Word, valueIndex: ValueIndex): ValueMatch[] {
  const names = /^\p{Lu}|@/u.test(text) ? valueIndex.findLongerValues(text) : [];
  if (names.length > 0) return names;
  if (/^[a-z]\w*[-_.]\w/.test(lower)) return valueIndex.findPrefixedValues(lower);
  return isQuoted ? [] : valueIndex.findAbbreviations(lower);
}

function findNamedFields(words: Word[], model: TableModel): FieldMatch[] {
  if (words.length > MAX_NAME_WORD_COUNT || words.some(({ text }) => /^[,<>!=]+$/.test(text))) return [];
  const isInnerConnector = (word: Word, index: number): boolean =>
    index > 0 && index < words.length - 1 && NAME_CONNECTORS.includes(word.lower);
  const contentWords = words.filter((word, index) => !isInnerConnector(word, index));
  const nameWords = contentWords.flatMap(({ text }) => splitWords(text));
  if (nameWords.every((word) => /^\d+$/.test(word))) return [];
  const matches = findFields(model, nameWords);
  // A plural ends its noun phrase, so it starts only a name that it spells in full.
  if (words.length > 1 && isPlural(words[0]!.lower) && !contentWords.some(isFunctionWord))
    return matches.filter(({ distance }) => distance <= MAX_FULL_NAME_DISTANCE);
  // In "verified signature", the flag is a condition of its own.
  const isFlagName = (field: Field): boolean =>
    field.column.name.split('.').at(-1) === nameWords[0] && isFlagField(field);
  if (words.length > 1 && matches[0] && matches[0].distance > MAX_FULL_NAME_DISTANCE && model.fields.some(isFlagName))
    return [];
  if (!contentWords.some(isFunctionWord)) return matches;
  // "closed by" and "total" name a column only when they are its whole last key.
  return matches.filter(
    ({ field }) => splitWords(field.column.name.split('.').at(-1)!).join(' ') === nameWords.join(' '),
  );
}

/** Returns the nearest phrase in `direction` that is neither filler nor one of `skippedTypes`. */
export function findNeighbor(
  phrases: Phrase[],
  phrase: Phrase,
  direction: 1 | -1,
  ...skippedTypes: Keyword['type'][]
): Phrase | undefined {
  let index = phrases.indexOf(phrase) + direction;
  while (hasType(phrases[index], 'filler', ...skippedTypes) && !isFillerColumn(phrases[index]!)) index += direction;
  return phrases[index];
}

/** True when a value of the column that `name` denotes follows it. */
export function isColumnOfNext(phrases: Phrase[], name: Phrase): boolean {
  const next = findNeighbor(phrases, name, 1, 'preposition', 'not', 'comparator');
  return next?.values.some(({ field }) => name.fields.some((match) => match.field === field)) === true;
}

/** True for "time" or "value" when a column has that name. */
export const isFillerColumn = ({ text, fields }: Phrase): boolean =>
  /^(?:time|values?)$/.test(text) && fields.length > 0;

/** True when `phrase` only connects other phrases, so that a statement need not account for it. */
export function isConnective(phrases: Phrase[], phrase: Phrase): boolean {
  const next = findNeighbor(phrases, phrase, 1);
  // A preposition without an object is a predicate, as in "logged in" and "on time".
  if (hasType(phrase, 'preposition'))
    return next !== undefined && !hasType(next, 'preposition', 'and', 'or') && (next.isConsumed || !next.keyword);
  if (/^(?:only|just)$/.test(phrase.text))
    return next?.number !== undefined || /^(?:the|are|is)$/.test(phrases[phrases.indexOf(phrase) - 1]?.text ?? '');
  return hasType(phrase, 'filler', 'and') || (hasType(phrase, 'contains') && /^(?:contain|include)/.test(phrase.text));
}

export function consumePhrases(...phrases: (Phrase | undefined)[]): void {
  for (const phrase of phrases) if (phrase) phrase.isConsumed = true;
}
