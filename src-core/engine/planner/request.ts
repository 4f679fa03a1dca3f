// Reads what a question requests: a count, aggregates, groups, an order, or plain rows.
import { findDefaultTimeField, findMeasureField, isTimeField } from './comparisons.ts';
import {
  computeDistinctRatio,
  findFieldsByStems,
  isDateField,
  isMeasureField,
  isNumericField,
  resolveLabelField,
  selectField,
  type Field,
} from './fields.ts';
import {
  consumePhrases,
  declineQuestion,
  findNeighbor,
  hasType,
  isFillerColumn,
  MAX_FULL_NAME_DISTANCE,
  type Phrase,
  type Question,
} from './phrases.ts';
import { canNameRows, isDemonstrated, isRowNoun } from './subject.ts';
import { computeStem, ROLE_WORDS, ROW_NOUNS } from './vocabulary.ts';
import { isPlural } from './words.ts';

export interface Expression {
  sql: string;
  field?: Field;
}

export interface Request {
  /** Aggregate expressions. With none, the question requests rows. */
  figures: string[];
  groups: Expression[];
  /** Without an `expression`, the order is by the first figure. */
  order?: { expression?: Expression; isDescending: boolean; limit: number };
  /** The noun for the counted rows. */
  noun?: Phrase;
  /** `noun` is unknown. Alone, it may be the question's condition, as in "how many duplicates". */
  needsCondition?: boolean;
}

const COUNT_SQL = 'count(*)';
const MAX_LIMIT = 500;
const DEFAULT_PLURAL_LIMIT = 5;
/** Above this share of distinct values, a column may identify the rows or may name another thing. */
const MIN_IDENTITY_RATIO = 0.5;
const PERIOD_FORMATS: Record<string, string> = { year: '%Y', month: '%Y-%m', day: '%Y-%m-%d' };

const isName = (phrase: Phrase | undefined): phrase is Phrase =>
  phrase !== undefined &&
  !phrase.isConsumed &&
  phrase.fields.length > 0 &&
  (!phrase.keyword || hasType(phrase, 'aggregate', 'count', 'verb') || isFillerColumn(phrase));

export function readRequest(question: Question): Request {
  const { phrases } = question;
  const request: Request = { figures: [], groups: [] };
  const findPhrases = (type: Parameters<typeof hasType>[1]): Phrase[] =>
    phrases.filter((phrase) => hasType(phrase, type) && !phrase.isConsumed);

  for (const phrase of findPhrases('group')) readGroup(question, phrase, request);
  const superlatives = findPhrases('superlative').filter(({ text }, _, all) => text !== 'top' || all.length === 1);
  const hasAggregate = findPhrases('aggregate').some(({ keyword }) => keyword!.aggregate !== 'sum');
  const isExtremum = (phrase: Phrase): boolean =>
    (request.groups.length > 0 || superlatives.length > 1 || hasAggregate) &&
    !hasType(findNeighbor(phrases, phrase, 1), 'aggregate') &&
    !phrase.keyword!.measure;
  for (const phrase of superlatives) if (!isExtremum(phrase)) readOrder(question, phrase, request);
  for (const phrase of phrases) {
    if (phrase.isConsumed) continue;
    if (hasType(phrase, 'aggregate') || superlatives.includes(phrase)) readAggregate(question, phrase, request);
    else if (hasType(phrase, 'count')) readCount(question, phrase, request);
    else if (hasType(phrase, 'distinct')) readGroup(question, phrase, request);
    else if (
      phrase.text === 'by' &&
      !/^th(?:is|ese)$/.test(phrases[phrases.indexOf(phrase) + 1]?.text ?? '') &&
      !findNeighbor(phrases, findNeighbor(phrases, phrase, 1) ?? phrase, 1)?.values.length &&
      request.figures.length > 0
    )
      readGroup(question, phrase, request);
  }
  if (request.groups.length > 0 && request.order?.expression) declineQuestion('The order applies within groups.');
  if (request.groups.length > 0 && request.figures.length === 0)
    request.figures.push(...readImpliedFigures(question, request));
  return request;
}

/** Returns the expression that `phrase` names as a key: a column, an object's label, or a period of the time column. */
function readKey(question: Question, phrase: Phrase | undefined): Expression | undefined {
  const { model } = question;
  if (!phrase || phrase.isConsumed) return undefined;
  const format = PERIOD_FORMATS[phrase.text.replace(/s$/, '')];
  if (format && phrase.fields[0]?.distance !== 0) {
    const timeField = findDefaultTimeField(question, isDateField);
    return timeField && { sql: `strftime('${format}', ${timeField.sql})` };
  }
  const matches =
    phrase.text === 'who'
      ? findFieldsByStems(model, ROLE_WORDS.author).filter(({ field }) => !isDateField(field))
      : isName(phrase)
        ? phrase.fields
        : [];
  const named = selectField(matches, () => true) ?? selectField(matches, ({ keyStems }) => keyStems.at(-1) === 'name');
  const field = named && resolveLabelField(model, named);
  return field && { sql: field.sql, field };
}

function readGroup(question: Question, keyword: Phrase, request: Request): void {
  const { phrases } = question;
  const { aggregate } = keyword.keyword!;
  let name = findNeighbor(phrases, keyword, 1, 'preposition', 'distinct');
  if (aggregate && !readKey(question, name)) name = phrases.find(isName);
  // In "distinct wine names", the noun precedes the column.
  if (name && isRowNoun(question, name) && isName(phrases[phrases.indexOf(name) + 1]))
    name = phrases[phrases.indexOf(name) + 1];
  const key = readKey(question, name);
  if (!key) return;
  consumePhrases(keyword, name);
  request.groups.push(key);
  if (aggregate)
    request.order = { isDescending: aggregate === 'max', limit: readLimit(phrases, keyword) ?? DEFAULT_PLURAL_LIMIT };
  const [conjunction, secondName] = phrases.slice(phrases.indexOf(name!) + 1);
  const secondKey = conjunction?.text === 'and' && secondName?.values.length === 0 && readKey(question, secondName);
  if (!secondKey) return;
  consumePhrases(secondName);
  request.groups.push(secondKey);
}

/** "Revenue per region" is a sum, and "orders per region" is a count. */
function readImpliedFigures({ phrases }: Question, { groups, order }: Request): string[] {
  if (groups.every(({ field }) => field?.column.isScalar && computeDistinctRatio(field) === 1))
    declineQuestion('Each group has one row.');
  const [first] = phrases.filter((phrase) => !hasType(phrase, 'filler'));
  const isMeasure =
    !order &&
    isName(first) &&
    !ROW_NOUNS.has(computeStem(first.text)) &&
    first.fields[0]!.distance <= MAX_FULL_NAME_DISTANCE &&
    hasType(findNeighbor(phrases, first, 1, 'preposition'), 'group');
  const field = isMeasure ? selectField(first.fields, (each) => !each.isArray && isMeasureField(each)) : undefined;
  if (field && /price|rat(?:e|ing)|score|age\b|percent|temp/i.test(field.column.name))
    declineQuestion('The measure is not additive.');
  if (field) consumePhrases(first);
  return [field ? `sum(${field.sql})` : COUNT_SQL];
}

/** Reads the number in "top 3", "the 3 largest" or "the three issues with the most…". */
function readLimit(phrases: Phrase[], keyword: Phrase): number | undefined {
  const limit = phrases.find(({ number, words, isConsumed }, index) => {
    const isCount =
      !isConsumed &&
      words.length === 1 &&
      Number.isInteger(number?.amount) &&
      number!.amount > 0 &&
      number!.amount <= MAX_LIMIT;
    const previous = phrases[index - 1];
    return (
      isCount && (!previous || previous === keyword || /^(?:the|which|what|top|list|show|me)$/.test(previous.text))
    );
  });
  consumePhrases(
    limit,
    phrases.find(({ text }) => text === 'top'),
  );
  return limit?.number!.amount;
}

/** Returns the number that `name` denotes: a numeric column, or the length of an array. */
function readMeasure(
  name: Phrase | undefined,
  predicate: (field: Field) => boolean = isMeasureField,
): Expression | undefined {
  if (!isName(name)) return undefined;
  const field = selectField(name.fields, (each) => !each.isArray && predicate(each));
  const [nearest] = name.fields;
  if (
    nearest!.field.isArray &&
    nearest!.distance <= MAX_FULL_NAME_DISTANCE &&
    isPlural(name.text) &&
    !isNumericField(nearest!.field)
  )
    return { sql: `json_array_length(${nearest!.field.sql})` };
  return field && { sql: field.sql, field };
}

/** Returns the first name after `keyword`, past the row noun as in "average order amount". */
function findMeasureName(
  question: Question,
  keyword: Phrase,
  ...skippedTypes: Parameters<typeof hasType>[1][]
): Phrase | undefined {
  const { phrases } = question;
  for (const phrase of phrases.slice(phrases.indexOf(keyword) + 1)) {
    const next = phrases[phrases.indexOf(phrase) + 1];
    const isEvent = phrase.text.endsWith('ed') && readMeasure(phrase, isDateField);
    const isModifier =
      (isName(next) || (!isEvent && phrase.values.length > 0 && next !== undefined && isRowNoun(question, next))) &&
      !readMeasure(phrase) &&
      (isRowNoun(question, phrase) || phrase.values.length > 0);
    if (!isModifier && readMeasure(phrase, isNumericField) && !(phrase.keyword && isName(next))) return phrase;
    const isSkipped =
      /^(?:the|of)$/.test(phrase.text) || hasType(phrase, ...skippedTypes) || (phrase.isConsumed && phrase.number);
    if (!isModifier && !isSkipped) return phrase;
  }
  return undefined;
}

function readAggregate(question: Question, keyword: Phrase, request: Request): void {
  const { phrases } = question;
  const { aggregate } = keyword.keyword!;
  const following = findMeasureName(question, keyword, 'count', 'aggregate', 'superlative', 'and');
  // "min and max price" share one name.
  const isShared = hasType(phrases[phrases.indexOf(keyword) - 1], 'and') && following?.isConsumed;
  const name = isShared ? { ...following, isConsumed: false } : following;
  const measure = readMeasure(name);
  if (!measure) {
    // "Total" adds nothing to a count, and may name a column.
    if (keyword.text === 'total' && phrases.some((phrase) => hasType(phrase, 'count')) && keyword.fields.length === 0)
      consumePhrases(keyword);
    else if (keyword.text === 'total' && hasType(findNeighbor(phrases, keyword, 1), 'count')) consumePhrases(keyword);
    return;
  }
  consumePhrases(
    keyword,
    name,
    ...phrases
      .slice(phrases.indexOf(keyword), phrases.indexOf(following!))
      .filter((phrase) => hasType(phrase, 'count')),
  );
  request.figures.push(`${aggregate}(${measure.sql})`);
  // "average price and weight"
  const [conjunction, secondName] = phrases.slice(phrases.indexOf(following!) + 1);
  const second = conjunction?.text === 'and' && !secondName?.keyword ? readMeasure(secondName) : undefined;
  if (second) request.figures.push(`${aggregate}(${second.sql})`);
  if (second) consumePhrases(secondName);
}

/** Returns the head noun after `keyword`: the plural that ends a run of modifiers, as in "how many of the open tickets". */
function findHeadNoun({ phrases }: Question, keyword: Phrase): Phrase | undefined {
  const following = phrases.slice(phrases.indexOf(keyword) + 1);
  const isModifier = (phrase: Phrase): boolean =>
    !phrase.keyword ||
    /^(?:of|the|these|those|all|our|total)$/.test(phrase.text) ||
    hasType(phrase, 'not', 'or', 'and', 'verb');
  const endIndex = following.findIndex((phrase) => !isModifier(phrase));
  return following
    .slice(0, endIndex < 0 ? undefined : endIndex)
    .find(
      (phrase) =>
        isPlural(phrase.words.at(-1)!.lower) && !(phrase.values.length > 0 && /^[A-Z]/.test(phrase.words[0]!.text)),
    );
}

function readCount(question: Question, keyword: Phrase, request: Request): void {
  const { phrases, model } = question;
  const next = findNeighbor(phrases, keyword, 1);
  if (keyword.text === 'count' && keyword.fields.length > 0 && keyword !== phrases[0]) return;
  consumePhrases(keyword);
  if (hasType(next, 'count')) return;
  // "…, and how many?" repeats the measure of the order.
  if (
    request.order &&
    !findHeadNoun(question, keyword) &&
    phrases.slice(0, phrases.indexOf(keyword)).some((phrase) => hasType(phrase, 'superlative', 'group'))
  )
    return;
  if (request.order?.expression) declineQuestion('A count has a superlative condition.');

  if (hasType(next, 'distinct')) {
    const name = findNeighbor(phrases, next!, 1, 'distinct');
    const key = readKey(question, name);
    if (!key || key.field?.isArray) declineQuestion('No column has the distinct values.');
    consumePhrases(...phrases.slice(phrases.indexOf(next!), phrases.indexOf(name!) + 1));
    request.figures.push(`count(DISTINCT ${key.sql})`);
    return;
  }
  const noun = (request.noun = findHeadNoun(question, keyword));
  const isColumn =
    noun &&
    !model.isText &&
    noun.values.length === 0 &&
    (noun.fields[0]?.distance ?? Infinity) <= MAX_FULL_NAME_DISTANCE;
  request.figures.push(...(isColumn ? countColumn(question, noun) : [COUNT_SQL]));
  if (noun && !noun.isConsumed && noun.values.length === 0 && !isRowNoun(question, noun)) {
    const isPartitive = !model.isText && isDemonstrated(question, noun);
    if (!isPartitive && !canNameRows(question, noun)) declineQuestion('The counted noun is not the rows.');
    request.needsCondition = !isPartitive;
  }
  if (noun && noun.values.length === 0) consumePhrases(noun);
}

/** "How many comments" sums a numeric column, and "how many customers" counts the distinct values of another. */
function countColumn(question: Question, noun: Phrase): string[] {
  const isRows = isRowNoun(question, noun);
  const fullMatches = noun.fields.filter(({ distance }) => distance <= MAX_FULL_NAME_DISTANCE);
  const { field: nearest } = fullMatches[0]!;
  const isRowObject =
    nearest.column.definition.structure === 'object' && question.model.kindStems.has(computeStem(noun.text));
  if (isRows && (nearest.depth > 1 || isRowObject)) return [COUNT_SQL];
  // A column `seats` holds a quantity, but a column `seat` identifies one.
  const isIdentifier =
    nearest.keyStems.join() === computeStem(noun.text) && !/s$/i.test(nearest.column.name) && noun.text.endsWith('s');
  const measure = (isMeasureField(nearest) && !isIdentifier) || nearest.isArray ? readMeasure(noun) : undefined;
  const field = resolveLabelField(question.model, nearest);
  const isGeneric = ROW_NOUNS.has(computeStem(noun.text)) && nearest.keyStems.at(-1) !== 'id';
  if (!measure && isRows && (isGeneric || isTimeField(nearest))) return [COUNT_SQL];
  if (!measure && (!field || field.isArray || isDateField(field)))
    declineQuestion('The counted column has no countable values.');
  consumePhrases(noun);
  if (measure) return [`sum(${measure.sql})`];
  const ratio = computeDistinctRatio(field!);
  const distinctSql = `count(DISTINCT ${field!.sql})`;
  if (ratio <= MIN_IDENTITY_RATIO) return [distinctSql];
  if (question.model.subjectStems.has(computeStem(noun.text))) return [COUNT_SQL];
  return ratio === 1
    ? [field!.column.getTyped().values.includes(null) ? distinctSql : COUNT_SQL]
    : [distinctSql, COUNT_SQL];
}

function readOrder(question: Question, keyword: Phrase, request: Request): void {
  const { phrases } = question;
  if (request.order) declineQuestion('The question has two orders.');
  const { aggregate, measure } = keyword.keyword!;
  const limit = readLimit(phrases, keyword);
  const isPluralSubject = phrases.some(
    (phrase) =>
      isPlural(phrase.text) && isRowNoun(question, phrase) && phrases[phrases.indexOf(phrase) - 1] !== keyword,
  );
  const order: Request['order'] = {
    isDescending: aggregate === 'max',
    limit: limit ?? (isPluralSubject ? DEFAULT_PLURAL_LIMIT : 1),
  };
  request.order = order;
  consumePhrases(keyword);

  const byKeyword = phrases.findLast((phrase) => phrase.keyword?.role === 'author' && hasType(phrase, 'preposition'));
  const following = findMeasureName(question, keyword, 'count');
  const counter = phrases
    .slice(phrases.indexOf(keyword), following && phrases.indexOf(following))
    .find((phrase) => hasType(phrase, 'count'));
  const byName = byKeyword && findMeasureName(question, byKeyword, 'count');
  const preceding = findNeighbor(phrases, keyword, -1);
  const isTemporal = measure === 'time' || measure === 'position' || measure === 'age';
  const names = [byName, following, preceding?.text.endsWith('ed') ? preceding : undefined];
  // "Which customer has the most orders" ranks groups.
  const subject = phrases.find(
    (phrase) =>
      phrase.text === 'who' ||
      (!phrase.keyword && !phrase.number && phrase.values.length === 0 && !/^(?:ids?|names?)$/.test(phrase.text)),
  );
  const key =
    subject && !(names.includes(subject) && readMeasure(subject)) && !isTemporal
      ? readKey(question, subject)
      : undefined;
  const isGroupKey = key && (!key.field || key.field.isArray || computeDistinctRatio(key.field) < 1);
  const aggregateKeyword = [
    byName,
    following,
    findNeighbor(phrases, keyword, 1),
    byKeyword && findNeighbor(phrases, byKeyword, 1),
  ].find((phrase) => hasType(phrase, 'aggregate') && isName(findNeighbor(phrases, phrase!, 1, 'count')));
  const isQuantifier = /^(?:most|fewest|least)$/.test(keyword.text) || counter !== undefined;
  const isRowCount =
    isQuantifier &&
    following &&
    isPlural(following.text) &&
    !readMeasure(following) &&
    (isRowNoun(question, following) || following.values.length > 0);
  if (key && (isRowCount || aggregateKeyword)) {
    consumePhrases(subject, counter, isRowCount && following.values.length === 0 ? following : undefined);
    if (subject!.text === 'who')
      consumePhrases(phrases.find((phrase) => hasType(phrase, 'verb') && phrase.keyword!.role === 'author'));
    request.groups.push(key);
    if (isRowCount) request.figures.push(COUNT_SQL);
    return;
  }

  const name = names.find((each) =>
    readMeasure(
      each,
      isTemporal
        ? isTimeField
        : (field) => isNumericField(field) && (isMeasureField(field) || each!.fields[0]!.distance === 0),
    ),
  );
  const named = readMeasure(name, isTemporal ? isTimeField : isNumericField);
  consumePhrases(
    name,
    counter,
    ...(name && name === byName
      ? phrases.slice(phrases.indexOf(byKeyword!), phrases.indexOf(name)).filter(({ keyword: each }) => each)
      : []),
  );
  if (
    named?.field &&
    isGroupKey &&
    key.field !== named.field &&
    (isQuantifier || (keyword.text === 'top' && name === byName)) &&
    !isRowNoun(question, subject!) &&
    /^(?:which|what|who|top|the)/.test(phrases[0]!.text) &&
    !name!.text.endsWith('ed')
  ) {
    consumePhrases(subject);
    request.groups.push(key);
    request.figures.push(`sum(${named.sql})`);
    return;
  }
  // The highest rank is 1.
  if (named?.field?.keyStems.includes('rank') && /^(?:highest|top|best|lowest|bottom|worst)$/.test(keyword.text))
    order.isDescending = !order.isDescending;
  const ageField = measure === 'age' && !named ? findMeasureField(question, 'age') : undefined;
  // The oldest record has the highest age but the earliest date.
  if (measure === 'age' && !ageField) order.isDescending = !order.isDescending;
  const isListed = measure === 'position' && phrases.some(({ text }) => text === 'listed');
  const field =
    ageField ??
    (named || isListed
      ? undefined
      : isTemporal
        ? findDefaultTimeField(question)
        : measure && findMeasureField(question, measure));
  const hasPositionOrder =
    measure === 'position' &&
    !phrases.slice(phrases.indexOf(keyword)).some((phrase) => !phrase.isTableName && readMeasure(phrase)) &&
    (isListed || !question.model.fields.some(isTimeField));
  order.expression =
    named ??
    (field
      ? { sql: field.sql, field }
      : hasPositionOrder
        ? { sql: '_index' }
        : declineQuestion('No column is the measure.'));
}
