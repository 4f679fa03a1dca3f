// Reads a question's conditions: each is an operand (text, number, date, value or bare column) and the phrases before it.
import { quoteString } from '../sql/statement.ts';
import {
  convertNumber,
  findDefaultTimeField,
  findMeasureField,
  formatDateComparison,
  formatNumberComparison,
  isTimeField,
} from './comparisons.ts';
import {
  findFields,
  isDateField,
  isFlagField,
  isMeasureField,
  isNumericField,
  isProseField,
  resolveLabelField,
  selectField,
  type Field,
  type FieldMatch,
} from './fields.ts';
import {
  consumePhrases,
  declineQuestion,
  findNeighbor,
  hasType,
  isColumnOfNext,
  isFillerColumn,
  MAX_FULL_NAME_DISTANCE,
  type Phrase,
  type Question,
} from './phrases.ts';
import type { ValueMatch } from './value-index.ts';
import { computeStem, ROLE_WORDS, type Role } from './vocabulary.ts';
import { isPlural } from './words.ts';

export interface Condition {
  kind: 'value' | 'range' | 'presence' | 'text';
  field: Field;
  sql: string;
  /** Also true for a row without the field, except in a comparison of numbers. */
  negatedSql: string;
  isNegated: boolean;
  operand: Phrase;
  /** The cells that an equality accepts. */
  cells?: string[];
  searchedFields?: Field[];
  /** Set for a comparison with one number or one period. */
  isEquality?: boolean;
}

/** The phrases that govern an operand, as in "not | assigned | to | ada". */
interface Prefix {
  phrases: Phrase[];
  name?: Phrase;
  comparator?: Phrase;
  negation?: Phrase;
}

/** The distance of a name with one more word than the question has, such as `days_late` for "late". */
const MAX_PARTIAL_NAME_DISTANCE = 2;
const MAX_ROLE_FIELD_DEPTH = 3;
const MIN_BARE_IDENTIFIER_LENGTH = 3;
const TRUE_PATTERN = /^(?:true|yes|[yt1])$/i;

/** `RegExp.escape` also escapes letters and spaces, which would make the statement unreadable. */
export const escapePattern = (text: string): string => text.replace(/[^\w\s\P{ASCII}]/gu, '\\$&');

/** Reads backwards from `operand` up to a conjunction, another operand or a name that `isCompatible` rejects. */
export function readPrefix(
  { phrases }: Question,
  operand: Phrase,
  isCompatible: (match: FieldMatch, name: Phrase) => boolean,
): Prefix {
  const prefix: Prefix = { phrases: [] };
  for (const phrase of phrases.slice(0, phrases.indexOf(operand)).reverse()) {
    if (phrase.isConsumed) break;
    const canName = !phrase.keyword || hasType(phrase, 'verb', 'aggregate', 'count') || isFillerColumn(phrase);
    if (!prefix.name && canName && phrase.fields.some((match) => isCompatible(match, phrase))) prefix.name = phrase;
    else if (hasType(phrase, 'comparator') && !prefix.comparator) prefix.comparator = phrase;
    else if (hasType(phrase, 'not') && !prefix.negation) prefix.negation = phrase;
    else if (!hasType(phrase, 'filler', 'preposition', 'verb', 'contains')) break;
    prefix.phrases.push(phrase);
  }
  return prefix;
}

export function consumePrefix(
  { phrases, name, comparator, negation }: Prefix,
  ...others: (Phrase | undefined)[]
): void {
  // A verb that is also a value, as in "sent to ada", remains a condition unless its agent or its time follows.
  const isLink = (phrase: Phrase): boolean =>
    hasType(phrase, 'verb') &&
    (phrase.values.length === 0 || phrases.some(({ text }) => text === 'by') || others[0]?.date !== undefined);
  consumePhrases(name, comparator, negation, ...phrases.filter(isLink), ...others);
}

/** Reads a comparison with a number or a date. Without a name, `previous` may supply the column: "above 5 and below 9". */
export function readRangeCondition(
  question: Question,
  operand: Phrase,
  previous: Condition | undefined,
): Condition | undefined {
  const { phrases } = question;
  if (!operand.number && !operand.date) return undefined;
  const index = phrases.indexOf(operand);
  const [connector, upper] = phrases.slice(index + 1, index + 3);
  const bare = readPrefix(question, operand, ({ field }) => isTimeField(field));
  const isTemporal =
    bare.comparator?.keyword!.measure === 'time' ||
    (!bare.comparator && /^(?:in|during|from|for)$/.test(findNeighbor(phrases, operand, -1)?.text ?? ''));
  const opener = findNeighbor(phrases, operand, -1)?.text;
  const isRange =
    Boolean(upper?.number ?? upper?.date) &&
    /^(?:between and|from (?:to|through|until))$/.test(`${opener} ${connector?.text}`);
  const operands = isRange ? [operand, upper!] : [operand];
  // In "between 2 and 3 hours", the last unit applies to both numbers.
  const numbers = operands.map(({ number }) => number);
  if (
    isRange &&
    numbers[0]?.dimension === 'plain' &&
    upper!.words.length === 2 &&
    operand.words.length === 1 &&
    upper!.number
  )
    numbers[0] = {
      ...upper!.number,
      amount: (numbers[0].amount * upper!.number.amount) / parseFloat(upper!.text.replace(/[^\d.]/g, '')),
    };

  const acceptsDates = (field: Field): boolean => operands.every(({ date }) => date) && isTimeField(field);
  const acceptsNumbers = (field: Field): boolean =>
    !isTemporal && numbers.every((number) => number && convertNumber(field, number) !== undefined);
  const isCompatible = (field: Field): boolean => acceptsDates(field) || acceptsNumbers(field);
  const prefix = readPrefix(
    question,
    operand,
    ({ field }, name) =>
      isCompatible(field) && !isRowsOfId(field, name) && (name.values.length === 0 || !name.text.match(/[^d]$/)),
  );
  const following = phrases.slice(phrases.indexOf(operands.at(-1)!) + 1);
  const postfix = following.slice(0, 2).find(({ keyword }) => keyword?.isPostfix);
  const hasUnit = operands.at(-1)!.number?.dimension === 'bytes' || operands.at(-1)!.number?.unitStems !== undefined;
  // "2 GB of memory", "300 in height"
  const isNameLink =
    following[0]?.text === (hasUnit ? 'of' : 'in') &&
    following[1]?.values.length === 0 &&
    following[1].fields.length > 0;
  const suffixName = following.find((phrase, offset) => phrase !== postfix && !(offset === 0 && isNameLink));
  const isCountedNoun = suffixName !== undefined && !suffixName.keyword && !suffixName.isConsumed;
  const [countedMatch] = isCountedNoun && !isTemporal && !prefix.name ? suffixName.fields : [];
  const isLength =
    countedMatch?.field.isArray === true &&
    countedMatch.distance <= MAX_FULL_NAME_DISTANCE &&
    !isNumericField(countedMatch.field) &&
    numbers.every((number) => number?.dimension === 'plain');
  const hasSuffixName =
    isLength ||
    (isCountedNoun && suffixName.fields.some(({ field }) => acceptsNumbers(field) && isMeasureField(field)));
  const name = hasSuffixName && (!prefix.name || prefix.name.keyword) ? suffixName : prefix.name;
  const comparator = (postfix ?? prefix.comparator)?.keyword;
  const operator = isRange ? 'between' : (comparator?.operator ?? '=');
  if ((operator === 'between' && !isRange) || (postfix && prefix.comparator))
    declineQuestion('The comparison is incomplete.');

  let field: Field | undefined;
  const before = phrases[index - prefix.phrases.length - 1];
  const isContinuation = previous?.kind === 'range' && hasType(before, 'and', 'or') && isCompatible(previous.field);
  if (isLength) field = countedMatch.field;
  else if (name) field = selectField(name.fields, isCompatible) ?? declineQuestion('The compared column is ambiguous.');
  else if (isContinuation) field = previous.field;
  else if (operand.date && (!operand.number || isTemporal || !comparator || isRange || postfix))
    field = findDefaultTimeField(question, acceptsDates);
  else if ((operator !== '=' || hasUnit) && !isCountedNoun && !isTemporal)
    field = findMeasureField(
      question,
      comparator?.measure ?? following[0]?.keyword?.measure ?? (operand.number?.isMoney ? 'price' : undefined),
      acceptsNumbers,
    );
  if (!field) return undefined;

  consumePrefix(prefix, ...operands, name, postfix, isRange ? connector : undefined);
  const isDate = acceptsDates(field) && (isDateField(field) || !acceptsNumbers(field));
  const sql = isDate
    ? formatDateComparison(
        field,
        operator,
        operands.map(({ date }) => date!),
      )
    : formatNumberComparison(
        isLength ? `coalesce(json_array_length(${field.sql}), 0)` : field.sql,
        operator,
        numbers.map((number) => convertNumber(field, number!) ?? number!.amount),
      );
  const negatedSql = isDate ? `(${sql}) IS NOT TRUE` : `NOT (${sql})`;
  return {
    kind: 'range',
    field,
    sql,
    negatedSql,
    isNegated: prefix.negation !== undefined,
    operand,
    isEquality: operator === '=',
  };
}

/** In "races of 1950", the plural names the rows and not the column `race_id`. */
const isRowsOfId = ({ keyStems }: Field, { text }: Phrase): boolean =>
  keyStems.at(-1) === 'id' && isPlural(text) && !text.endsWith('ids');

/** Reads a value that a column holds. `previous` settles the column of the second value in "by ada or lin". */
export function readValueCondition(
  question: Question,
  operand: Phrase,
  previous: Condition | undefined,
): Condition | undefined {
  const { phrases } = question;
  if (operand.values.length === 0) return undefined;
  const isHolder = ({ field }: FieldMatch): boolean => operand.values.some((match) => match.field === field);
  const prefix = readPrefix(question, operand, isHolder);
  if (prefix.comparator && prefix.comparator.keyword!.operator !== '=') return undefined;
  const next = findNeighbor(phrases, operand, 1);
  const hasAgent = prefix.phrases.some(({ text }) => text === 'by');
  const isSuffixName =
    next &&
    !next.keyword &&
    !next.isConsumed &&
    next.fields.some(isHolder) &&
    !(isColumnOfNext(phrases, next) && (next !== phrases[phrases.indexOf(operand) + 1] || next.text.endsWith('ed')));
  const suffixName = isSuffixName ? next : undefined;
  const name = prefix.name ?? suffixName;
  if (
    !name &&
    (isColumnReading(phrases, operand) || (operand.number && operand.text.length < MIN_BARE_IDENTIFIER_LENGTH))
  )
    return undefined;

  const before = phrases[phrases.indexOf(operand) - prefix.phrases.length - 1];
  if (hasAgent && !name && before?.text.endsWith('ed')) declineQuestion('No column holds the agent of the verb.');
  const isContinuation =
    !name &&
    previous?.kind === 'value' &&
    hasType(before, 'and', 'or') &&
    !prefix.phrases.some(({ keyword }) => keyword?.role);
  const continued = isContinuation ? operand.values.find(({ field }) => field === previous.field) : undefined;
  if (prefix.phrases[0]?.text === 'did' && next && !next.keyword && next.values.length > 0)
    declineQuestion('No column holds the agent of the verb.');
  const verb = hasType(next, 'verb') && next!.values.length === 0 ? next : undefined;
  const role = [...prefix.phrases, verb].find((phrase) => phrase?.keyword?.role)?.keyword!.role;
  const otherName = phrases.find(
    (phrase) => phrase !== operand && !phrase.keyword && !phrase.isConsumed && phrase.fields.some(isHolder),
  );
  const match = continued ?? selectValueMatch(question, operand.values, name, role, otherName);
  consumePrefix(prefix, operand, name, verb);

  const { field, listItem, prefix: valuePrefix } = match;
  const base = { kind: 'value', field, operand, isNegated: prefix.negation !== undefined } as const;
  if (!listItem && !valuePrefix) return { ...base, ...formatEquality(field, [...match.cells]) };
  const pattern = listItem ? `(^|[,;|]) *${escapePattern(listItem)} *($|[,;|])` : `^${escapePattern(valuePrefix!)}\\b`;
  const sql = `${field.sql} REGEXP ${quoteString(`(?i)${pattern}`)}`;
  return { ...base, sql, negatedSql: `(${sql}) IS NOT TRUE` };
}

/** True when a word is both a value and a column's name, and either the column is nearer or a value of it follows. */
function isColumnReading(phrases: Phrase[], phrase: Phrase): boolean {
  const [nearest] = phrase.fields;
  if (!nearest) return false;
  if (isColumnOfNext(phrases, phrase)) return true;
  const valueDepth = Math.min(...phrase.values.map(({ field }) => field.depth));
  return (
    nearest.distance <= MAX_FULL_NAME_DISTANCE &&
    nearest.field.depth <= valueDepth &&
    !isDateField(nearest.field) &&
    nearest.field.keyStems.length === phrase.words.length
  );
}

export function formatEquality({ sql }: Field, cells: string[]): Pick<Condition, 'sql' | 'negatedSql' | 'cells'> {
  const literals = cells.map(quoteString);
  return {
    cells,
    sql: literals.length === 1 ? `${sql} = ${literals[0]}` : `${sql} IN (${literals.join(', ')})`,
    negatedSql: literals.map((literal) => `${sql} IS NOT ${literal}`).join(' AND '),
  };
}

function selectValueMatch(
  { model }: Question,
  values: ValueMatch[],
  name: Phrase | undefined,
  role: Role | undefined,
  otherName: Phrase | undefined,
): ValueMatch {
  const hasRole = ({ stems, depth }: Field, each: Role): boolean =>
    depth <= MAX_ROLE_FIELD_DEPTH && stems.some((stem) => ROLE_WORDS[each].has(stem));
  let matches = values;
  function narrowMatches(predicate: (field: Field) => boolean): void {
    const narrowed = matches.filter(({ field }) => predicate(field));
    if (narrowed.length > 0) matches = narrowed;
  }
  const narrowByName = (phrase: Phrase): void => {
    const named = phrase.fields.filter(({ field }) => matches.some((match) => match.field === field));
    narrowMatches((field) =>
      named.some((match) => match.field === field && match.distance < named[0]!.distance + 0.25),
    );
  };
  if (name) narrowByName(name);
  if (role) narrowMatches((field) => hasRole(field, role));
  if (role && !name && !hasRole(matches[0]!.field, role)) {
    const isContradicted =
      role === 'author'
        ? model.fields.some((field) => field.column.isScalar && hasRole(field, role) && field.getType() === 'text')
        : matches.some(({ field }) => hasRole(field, role === 'origin' ? 'destination' : 'origin'));
    if (isContradicted) declineQuestion('The value is in a column of another role.');
  }
  if (otherName) narrowByName(otherName);
  // A message that consists of one name is not a field with that name.
  narrowMatches((field) => !isProseField(field));
  // `milestone.state` describes the milestone, so `state` is the record's.
  const isShadowed = (field: Field): boolean =>
    matches.some(
      ({ field: other }) =>
        other.depth < field.depth &&
        (other.keyStems.join() === field.keyStems.join() ? other.depth === 1 : other.depth + 1 < field.depth),
    );
  narrowMatches((field) => !isShadowed(field));

  const selectRows = ({ field, cells }: ValueMatch): string =>
    Array.from({ length: model.table.definition.rowCount }, (_, row) => {
      const cell = field.column.definition.getCell(row) ?? '';
      return Number(
        field.isArray ? cells.values().some((each) => cell.includes(JSON.stringify(each))) : cells.has(cell),
      );
    }).join('');
  const firstRows = matches.length > 1 ? selectRows(matches[0]!) : '';
  if (matches.slice(1).some((match) => selectRows(match) !== firstRows))
    declineQuestion('Several columns hold the value.');
  return matches[0]!;
}

/** Reads a bare name as "is true", "is not zero" or "is not empty". "Unassigned" negates `assignee`. */
export function readPresenceCondition(question: Question, operand: Phrase): Condition | undefined {
  const { phrases, model } = question;
  const [, root] = operand.fields.length === 0 ? (/^(?:un|in)([a-z]{4,})$/.exec(operand.text) ?? []) : [];
  const matches = (root ? findFields(model, [root]) : operand.fields).filter(
    ({ field, distance }) =>
      distance <= (isFlagField(field) || isNumericField(field) ? MAX_PARTIAL_NAME_DISTANCE : MAX_FULL_NAME_DISTANCE),
  );
  const field =
    selectField(
      matches,
      (each) => (each.depth === 1 || each.column.name.endsWith(`.${operand.text}`)) && isFlagField(each),
    ) ?? matches[0]?.field;
  if (!field || (matches[1]?.distance === matches[0]!.distance && !isFlagField(field) && matches[0]!.distance > 0))
    return undefined;
  const prefix = readPrefix(question, operand, () => false);
  // In "assigned to ada", the column must hold the value. It is not a second condition.
  const next = findNeighbor(phrases, operand, 1, 'preposition');
  const hasObject =
    next?.isConsumed === true &&
    next.values.length > 0 &&
    !next.date &&
    !/^(?:in|for|at|from)$/.test(findNeighbor(phrases, operand, 1)!.text);
  if (prefix.comparator || (hasObject && !isFlagField(field))) return undefined;

  const tests = formatPresence(field);
  const isNegated = (prefix.negation !== undefined) !== (root !== undefined);
  // A column that every row fills may hold "pending" as well as "done", so its name alone proves nothing.
  const previous = phrases[phrases.indexOf(operand) - 1];
  const isNoun = /^(?:an?|any|no|has|have|with|without|missing)$/.test(previous?.text ?? '');
  if (tests.isUniversal && !isNoun && !(previous && model.subjectStems.has(computeStem(previous.text))))
    return undefined;
  if (tests.isUniversal && (operand.text.endsWith('ed') || !resolveLabelField(model, field))) return undefined;
  consumePrefix(prefix, operand);
  return { kind: 'presence', field, ...tests, isNegated, operand };
}

function formatPresence(field: Field): Pick<Condition, 'sql' | 'negatedSql'> & { isUniversal: boolean } {
  const { sql, column } = field;
  if (isFlagField(field)) {
    const cells = new Set<string>();
    field.visitValues(Infinity, (cell) => cells.add(cell));
    const trueCells = [...cells].filter((cell) => TRUE_PATTERN.test(cell));
    const hasCounts = cells.values().some((cell) => Number(cell) > 1);
    if (!hasCounts)
      return {
        ...formatEquality(field, trueCells.length > 0 ? trueCells : [cells.has('0') ? '1' : 'true']),
        isUniversal: false,
      };
  }
  if (isNumericField(field) && (!field.isArray || field.getSamples().includes('0'))) {
    const isUniversal = column.isScalar && column.getTyped().values.every((value) => Number(value) > 0);
    return { sql: `${sql} > 0`, negatedSql: `(${sql} > 0) IS NOT TRUE`, isUniversal };
  }
  if (field.isArray)
    return {
      sql: `json_array_length(${sql}) > 0`,
      negatedSql: `coalesce(json_array_length(${sql}), 0) = 0`,
      isUniversal: false,
    };
  const { values } = column.getTyped();
  const isUniversal = values.every((value) => value !== null && value !== '');
  return values.includes('')
    ? { sql: `length(${sql}) > 0`, negatedSql: `coalesce(length(${sql}), 0) = 0`, isUniversal }
    : { sql: `${sql} IS NOT NULL`, negatedSql: `${sql} IS NULL`, isUniversal };
}
