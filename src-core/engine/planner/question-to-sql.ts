// Translates an English question to one statement, for callers that write no SQL.
import { formatIdentifier } from '../sql/statement.ts';
import type { TableCatalog } from '../sql/table-catalog.ts';
import type { Table } from '../sql/table.ts';
import { readPresenceCondition, readRangeCondition, readValueCondition, type Condition } from './conditions.ts';
import { createTableModel, isFlagField, resolveLabelField, type Field, type TableModel } from './fields.ts';
import {
  consumePhrases,
  declineQuestion,
  hasType,
  isConnective,
  isFillerColumn,
  splitPhrases,
  UntranslatableError,
  type Phrase,
  type Question,
} from './phrases.ts';
import { readRelationWords } from './relations.ts';
import { readRequest, type Request } from './request.ts';
import { isResultNoun, isRowNoun, readSubject, selectTables, type SubjectCall } from './subject.ts';
import { createTextCondition, findTextFields, readTextCondition } from './text-conditions.ts';
import { createValueIndex } from './value-index.ts';
import { computeStem, KEYWORDS, ROW_NOUNS } from './vocabulary.ts';
import { formatWhereClause } from './where-clause.ts';
import { isPlural, splitQuestion, type Word } from './words.ts';

const MAX_NEED_COUNT = 4;
const MAX_QUESTION_LENGTH = 300;
const MAX_SUBJECT_WORD_COUNT = 3;
const MAX_STAR_COLUMN_COUNT = 16;
const REQUEST_TYPES = ['count', 'aggregate', 'superlative', 'distinct', 'group', 'comparator'];
/** A question that starts with one of these requests a fact, not rows, also when its subject is plural. */
const LOOK_UP_WORD_PATTERN = /^(?:where|why|how)$/;
/** Words for a row's identity, which every list of rows selects. */
const IDENTITY_WORD_PATTERN = /^(?:names?|titles?|ids?|details)$/;

export interface Translation {
  sql: string;
  /** What the output's rows are, when their number is a figure: "records where state = 'open'". */
  rowDescription?: string;
}

/**
 * Translates the first line of `needs` that a statement accounts for in full, or returns undefined. `call` supplies
 * words that describe every row.
 */
export function translateQuestion(needs: string, catalog: TableCatalog, call?: SubjectCall): Translation | undefined {
  // A model depends on `call`, so the lines of one translation share it and no other does.
  const modelsByTable = new Map<Table, TableModel>();
  const getModel = (table: Table): TableModel =>
    modelsByTable.getOrInsertComputed(table, () => createTableModel(catalog, table, readSubject(call, table)));
  for (const line of needs.split('\n', MAX_NEED_COUNT)) {
    const translation = tryTranslation(() => translateLine(line.split('|', 1)[0]!, catalog, getModel));
    if (translation) return translation;
  }
  return undefined;
}

function tryTranslation(translate: () => Translation): Translation | undefined {
  try {
    return translate();
  } catch (error) {
    if (error instanceof UntranslatableError) return undefined;
    throw error;
  }
}

function hasPluralSubject(words: Word[]): boolean {
  const subjectWords = words.filter(
    ({ lower }) => !/^(?:the|all|me|of|which|what|are|list|show|find|give)$/.test(lower),
  );
  return (
    /^(?:list|every)$/.test(words[0]?.lower ?? '') ||
    subjectWords.slice(0, MAX_SUBJECT_WORD_COUNT).some(({ lower }) => isPlural(lower))
  );
}

const hasRequestKeyword = (words: Word[]): boolean =>
  words.some(({ lower }, index) =>
    [lower, `${lower} ${words[index + 1]?.lower}`].some((text) =>
      REQUEST_TYPES.includes(KEYWORDS.get(text)?.type ?? ''),
    ),
  );

function translateLine(line: string, catalog: TableCatalog, getModel: (table: Table) => TableModel): Translation {
  const words = line.length > MAX_QUESTION_LENGTH ? [] : splitQuestion(line);
  const isList = hasPluralSubject(words) && !LOOK_UP_WORD_PATTERN.test(words[0]?.lower ?? '');
  if (!hasRequestKeyword(words) && !isList) declineQuestion('The question is a look-up.');
  const { contentKind } = catalog.schema;
  const isDocument = contentKind === 'prose' || contentKind === 'page';
  if (isDocument && !/\b(?:how many|number of|count)\b/i.test(line))
    declineQuestion('A document is searched, not listed.');
  const statements = selectTables(words, catalog).flatMap(
    (table) => tryTranslation(() => translateForTable(words, catalog, getModel(table))) ?? [],
  );
  return statements.length === 1 ? statements[0]! : declineQuestion('No one table fits the question.');
}

function translateForTable(words: Word[], catalog: TableCatalog, model: TableModel): Translation {
  const { table } = model;
  if (table.definition.rowCount < 2) declineQuestion('The result is not a list.');
  const valueIndex = createValueIndex(model, words);
  const question: Question = {
    phrases: splitPhrases(words, model, valueIndex),
    model,
    valueIndex,
    documentText: catalog.schema.document.text,
  };

  const request = readRequest(question);
  const conditions = readConditions(question, request);
  const outputFields = readRemainingPhrases(question, request, conditions);
  readRelationWords(question, conditions);
  const where = formatWhereClause(question.phrases, conditions);
  const unread = question.phrases.find((phrase) => !phrase.isConsumed && !isConnective(question.phrases, phrase));
  if (unread) declineQuestion(`"${unread.text}" has no reading.`);
  assertRowConditions(question, request, conditions);
  if (where.enumeratedField && request.figures.length > 0 && request.groups.length === 0)
    request.groups.push({ sql: where.enumeratedField.sql });

  const tableName = table === catalog.mainTable ? 'result' : formatIdentifier(table.definition.name);
  const whereSql = where.sql && ` WHERE ${where.sql}`;
  const describeRows = (noun: string): string | undefined =>
    request.order ? undefined : `${noun}${where.sql && ` where ${where.sql}`}`;
  if (request.figures.length > 0) {
    const keys = request.groups.map(({ sql }) => sql).join(' and ');
    const isListOfKeys = keys !== '' && request.figures.join() === 'count(*)';
    return {
      sql: formatAggregateStatement(request, tableName, whereSql),
      rowDescription: isListOfKeys ? describeRows(`groups of ${keys}`) : undefined,
    };
  }
  // A search finds text as well, and ranks it.
  const isSelective = conditions.some(({ kind, operand }) => kind !== 'text' || operand.words[0]!.isQuoted);
  const isList = conditions.some(({ kind }) => kind === 'range') || hasPluralSubject(words);
  if (!request.order && !(isSelective && isList)) declineQuestion('The question is a look-up.');
  const fields = [...outputFields, request.order?.expression?.field, ...conditions.map(({ field }) => field)];
  return {
    sql: `SELECT ${formatColumns(question, request, fields)} FROM ${tableName}${whereSql}${formatOrder(request)}`,
    rowDescription: describeRows(table.definition.rowNoun),
  };
}

/** Declines when a condition, which tests one row, is not what the question means for the counted thing. */
function assertRowConditions(
  { phrases }: Question,
  { figures, groups, noun, needsCondition }: Request,
  conditions: Condition[],
): void {
  if (needsCondition && conditions.length === 0) declineQuestion('The counted noun may be a condition.');
  const [figure = ''] = figures;
  if (figure.startsWith('count(DISTINCT') && conditions.some(({ isNegated }) => isNegated))
    declineQuestion('The negation may apply to one row of a thing or to all of them.');
  const hasAgent = groups.length === 0 && phrases.some(({ text }) => text === 'by');
  if (noun && figure.startsWith('sum(') && (hasAgent || conditions.some(({ kind }) => kind === 'text')))
    declineQuestion('The condition is about the counted things, which are not rows.');
  const isFrequency = figure === 'count(*)' && phrases.some(({ text }) => text === 'times');
  if (isFrequency && conditions.some(({ kind, cells }) => kind === 'presence' && !cells))
    declineQuestion('A column holds the number of times.');
  const arrayFields = new Set(
    conditions.map(({ field }) => field).filter(({ isArray, depth }) => isArray && depth > 1),
  );
  const parentNames = new Set(arrayFields.values().map(({ column }) => column.name.replace(/\.[^.]*$/, '')));
  if (parentNames.size < arrayFields.size) declineQuestion('Two conditions may be about one item of an array.');
}

function readConditions(question: Question, { noun }: Request): Condition[] {
  const { phrases, model } = question;
  const conditions: Condition[] = [];
  // Text comes first, since the words that it seeks have no other reading.
  for (const phrase of phrases) {
    const condition = phrase.isConsumed ? undefined : readTextCondition(question, phrase, conditions.at(-1));
    if (condition) conditions.push(condition);
  }
  for (const [index, phrase] of phrases.entries()) {
    const previous = conditions.at(-1);
    // "opened by" and "closed in March" govern the operand that follows.
    const governsNext =
      (hasType(phrase, 'verb') && phrases[index + 1]?.text === 'by') || isGoverningDate(question, phrase);
    if (phrase.isConsumed || governsNext) continue;
    const condition = readRangeCondition(question, phrase, previous) ?? readValueCondition(question, phrase, previous);
    if (condition) conditions.push(condition);
  }
  if (!model.isText) return conditions;

  // In "authentication failure entries", the words before the noun are text that the entries contain.
  const start = phrases.findLastIndex(
    (phrase, index) => index < phrases.indexOf(noun!) && (phrase.keyword ?? phrase.isConsumed),
  );
  const modifiers = noun?.isConsumed
    ? phrases.slice(start + 1, phrases.indexOf(noun)).filter(({ text }) => text !== 'log')
    : [];
  const pattern = new RegExp(`\\b${RegExp.escape(modifiers.map(({ text }) => text).join(' '))}\\b`, 'i');
  if (modifiers.length === 0 || !pattern.test(question.documentText)) return conditions;
  consumePhrases(...modifiers);
  return [...conditions, createTextCondition(question, findTextFields(question), modifiers, false)];
}

function isGoverningDate({ phrases }: Question, phrase: Phrase): boolean {
  const operand = phrases
    .slice(phrases.indexOf(phrase) + 1)
    .find((each) => !hasType(each, 'filler', 'preposition', 'comparator'));
  const isDateName = phrase.fields.some(({ field }) => /^(?:date|unix time)$/.test(field.getType()));
  return operand?.date !== undefined && (hasType(phrase, 'verb') || (phrase.text.endsWith('ed') && isDateName));
}

/** Reads the nouns and the names that no operand took. Adds to `conditions`, and returns the fields to select. */
function readRemainingPhrases(question: Question, request: Request, conditions: Condition[]): Field[] {
  const { phrases, model } = question;
  const outputFields: Field[] = [];
  const usedFields = [...conditions, ...request.groups].map(({ field }) => field);
  const isRowRequest = request.figures.length === 0;
  let noun = request.noun;
  for (const [index, phrase] of phrases.entries()) {
    if (
      phrase.isConsumed ||
      (phrase.keyword && !hasType(phrase, 'verb', 'aggregate', 'count') && !(isRowRequest && isFillerColumn(phrase)))
    )
      continue;
    const previous = phrases.slice(0, index).findLast(({ text }) => !/^(?:an?|any|been|still)$/.test(text));
    const isPredicate =
      hasType(previous, 'not', 'or') ||
      /^(?:ha(?:s|ve|d|ving)|with|are|is|were|was|that|got)$/.test(previous?.text ?? '');
    const isNoun =
      isRowNoun(question, phrase) &&
      !(isPredicate && phrase.fields.length > 0) &&
      (!noun ||
        computeStem(noun.text) === computeStem(phrase.text) ||
        (noun === phrases[index - 1] && ROW_NOUNS.has(computeStem(phrase.text))));
    const isRepeated =
      !phrase.text.endsWith('ed') &&
      phrase.fields.some(({ field }) => usedFields.includes(field)) &&
      phrase.values.length === 0;
    const isParticiple = /(?:ed|ing)$/.test(phrase.text) || phrases[index + 1] === request.noun;
    const isOutput =
      isRowRequest &&
      !isPredicate &&
      !isParticiple &&
      phrase.fields.length > 0 &&
      !(phrases[index + 1] && isRowNoun(question, phrases[index + 1]!) && !isNoun);
    if (isNoun) noun = phrase;
    if (isOutput)
      outputFields.push(
        ...phrase.fields
          .filter(({ distance }) => distance === phrase.fields[0]!.distance)
          .slice(0, 2)
          .flatMap(({ field }) => resolveLabelField(model, field) ?? []),
      );
    if (isNoun || isOutput || isRepeated || (isRowRequest && IDENTITY_WORD_PATTERN.test(phrase.text)))
      consumePhrases(phrase);
    else if (
      isResultNoun(question, phrase) &&
      !(isPredicate && phrase.fields.length > 0) &&
      !phrase.fields.some(({ field }) => isFlagField(field))
    )
      consumePhrases(phrase);
    else if (!phrase.keyword || hasType(phrase, 'verb')) {
      const condition = readPresenceCondition(question, phrase);
      if (condition) conditions.push(condition);
    }
    if (!phrase.isConsumed && hasType(phrase, 'verb') && request.order && phrase.values.length === 0)
      consumePhrases(phrase);
  }

  // Rows show what they are, so a list may have one unknown noun, unless cells use the word as a kind of record.
  const unknown = phrases.find((phrase) => !phrase.isConsumed && !phrase.keyword);
  const [before, after] = unknown ? [phrases[phrases.indexOf(unknown) - 1], phrases[phrases.indexOf(unknown) + 1]] : [];
  const isInNounPosition =
    (!before || before.isConsumed || /^(?:which|what|the|all|of|list)$/.test(before.text)) && (!after || after.keyword);
  if (
    isRowRequest &&
    !noun &&
    !model.isText &&
    unknown &&
    isInNounPosition &&
    /^[a-z]+(?<!ed|ing|ly)$/.test(unknown.words[0]!.text)
  )
    unknown.isConsumed = !question.valueIndex.hasWord(unknown.text.replace(/(?:ie)?s$/, ''));
  if (model.isText && !model.table.definition.rowNoun.startsWith('log') && !noun)
    declineQuestion('Passages are not things.');
  return outputFields;
}

function formatAggregateStatement({ figures, groups, order }: Request, tableName: string, whereSql: string): string {
  const arrayKey = groups.find(({ field }) => field?.isArray);
  if (arrayKey && groups.length > 1) declineQuestion('An array is one of several keys.');
  const keys = groups.map((key) => (key === arrayKey ? 'item.value' : key.sql)).join(', ');
  const source = arrayKey ? `${tableName}, json_each(${arrayKey.sql}) AS item` : tableName;
  const select = `SELECT ${[keys, ...new Set(figures)].filter(Boolean).join(', ')} FROM ${source}${whereSql}`;
  if (groups.length === 0) return order ? declineQuestion('A figure has a superlative condition.') : select;
  const groupOrder = { isDescending: true, limit: Infinity, ...order, expression: { sql: figures[0]! } };
  return `${select} GROUP BY ${keys}${formatOrder({ order: groupOrder })}`;
}

/** Selects one row more than requested, which shows whether the last requested row is tied. */
function formatOrder({ order }: Pick<Request, 'order'>): string {
  if (!order) return '';
  const limit = Number.isFinite(order.limit) ? ` LIMIT ${order.limit + 1}` : '';
  return ` ORDER BY ${order.expression!.sql} ${order.isDescending ? 'DESC' : 'NULLS LAST'}${limit}`;
}

function formatColumns({ model }: Question, { order }: Request, fields: (Field | undefined)[]): string {
  const isFlat = model.fields.length <= MAX_STAR_COLUMN_COUNT && model.fields.every(({ column }) => column.isScalar);
  if (order && order.limit < MAX_STAR_COLUMN_COUNT && isFlat && !model.isText) return '*';
  const names = [...model.getIdentityFields(), ...fields].flatMap((field) =>
    field && (field.column.isScalar || field.getSamples().length > 0) ? [field.sql] : [],
  );
  const computed = order?.expression && !order.expression.field ? [order.expression.sql] : [];
  return [...new Set([...names, ...computed])].join(', ');
}
