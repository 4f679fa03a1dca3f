// Reads the conditions that seek text inside a column.
import { quoteString } from '../sql/statement.ts';
import { consumePrefix, escapePattern, readPrefix, type Condition } from './conditions.ts';
import { isProseField, selectField, type Field } from './fields.ts';
import { consumePhrases, declineQuestion, findNeighbor, hasType, type Phrase, type Question } from './phrases.ts';
import { isPlural, joinWords } from './words.ts';

/** Reads "mention X": the quoted text or the words up to the next keyword, in the named column or in all prose. */
export function readTextCondition(
  question: Question,
  operand: Phrase,
  last: Condition | undefined,
): Condition | undefined {
  const { phrases, model } = question;
  const index = phrases.indexOf(operand);
  const previous = phrases.slice(0, index).findLast(({ text }) => !/^(?:an?|the|word|phrase|text|string)$/.test(text));
  const isSought = !operand.keyword && !/^(?:word|phrase|text|string)$/.test(operand.text);
  const isExplicit = hasType(previous, 'contains') && isSought;
  const endIndex = operand.words[0]!.isQuoted
    ? index + 1
    : phrases.findIndex((phrase, other) => other > index && (phrase.keyword ?? phrase.isConsumed));
  const operands = phrases.slice(index, endIndex < 0 ? undefined : endIndex);
  if (
    last?.searchedFields &&
    isSought &&
    hasType(previous, 'or') &&
    phrases[phrases.indexOf(previous!) - 1]?.isConsumed
  ) {
    consumePhrases(...operands);
    return createTextCondition(question, last.searchedFields, operands, false);
  }
  const isQuoted = operand.words[0]!.isQuoted;
  if (!isExplicit && !(isQuoted && operand.values.length === 0 && operand.fields.length === 0)) return undefined;
  // "include a coupon" is about a field, and "contain errors" may be about no text at all.
  const isLiteral =
    isQuoted || model.isText || /^(?:mention|say)/.test(previous!.text) || phrases[index - 1]!.text === 'word';
  const hasOtherReading = operand.values.length > 0 || operand.fields.length > 0 || operand.number;
  if (!isLiteral && (hasOtherReading || !new RegExp(RegExp.escape(operand.text), 'i').test(question.documentText)))
    return undefined;

  const isSearchable = (field: Field): boolean => field.getType() === 'text' && field.getSamples().length > 0;
  const anchor = isExplicit ? phrases[phrases.indexOf(previous!) + 1]! : operand;
  const prefix = readPrefix(question, anchor, ({ field }) => isSearchable(field));
  const next = findNeighbor(phrases, operands.at(-1)!, 1);
  const suffixName = next?.text === 'in' ? findNeighbor(phrases, next, 1) : undefined;
  const name = prefix.name ?? (suffixName?.fields.length && suffixName.values.length === 0 ? suffixName : undefined);
  if (!isExplicit && !model.isText && name !== suffixName)
    declineQuestion('The column does not hold the quoted value.');
  const fields = name
    ? [selectField(name.fields, isSearchable) ?? declineQuestion('The searched column is ambiguous.')]
    : findTextFields(question);
  if (prefix.comparator || (!isExplicit && !name && !model.isText))
    declineQuestion('No column holds the quoted value.');
  consumePrefix(
    prefix,
    name,
    isExplicit ? previous : undefined,
    ...operands,
    ...phrases.slice(phrases.indexOf(anchor), index),
  );
  return createTextCondition(question, fields, operands, prefix.negation !== undefined);
}

export function findTextFields({ model }: Question): Field[] {
  const fields = model.fields.filter((field) =>
    model.isText
      ? field.column.name === 'text'
      : field.depth <= 2 &&
        !field.isArray &&
        (isProseField(field) || /^(?:title|text|body|message|msg)$/i.test(field.column.name)),
  );
  return fields.length > 0 ? fields : declineQuestion('The table has no text column.');
}

export function createTextCondition(
  { documentText }: Question,
  fields: Field[],
  operands: Phrase[],
  isNegated: boolean,
): Condition {
  const words = operands.flatMap((phrase) => phrase.words);
  const isInflected = !words[0]!.isQuoted && isPlural(words.at(-1)!.text) && words.at(-1)!.text.length > 4;
  const text = isInflected ? joinWords(words).replace(/(?:ies|(?<=sh|ch|x|ss)es|s)$/, '') : joinWords(words);
  const escaped = escapePattern(text);
  const isPartOfWords = (): boolean =>
    /^\w/.test(text) && new RegExp(`[a-z]${RegExp.escape(text)}`, 'i').test(documentText);
  let test = `LIKE ${quoteString(`%${text}%`)}`;
  // A word in capitals, such as a log level, is sought as written. LIKE has wildcards and folds only ASCII letters.
  if (/^[A-Z]{3,}$/.test(text) && documentText.includes(text)) test = `GLOB ${quoteString(`*${text}*`)}`;
  else if (!words[0]!.isQuoted && isPartOfWords()) test = `REGEXP ${quoteString(`(?i)\\b${escaped}`)}`;
  else if (/[%_]|\P{ASCII}/u.test(text)) test = `REGEXP ${quoteString(`(?i)${escaped}`)}`;
  const sql = fields.map((field) => `${field.sql} ${test}`).join(' OR ');
  return {
    kind: 'text',
    field: fields[0]!,
    sql,
    negatedSql: `(${sql}) IS NOT TRUE`,
    isNegated,
    operand: operands[0]!,
    searchedFields: fields,
  };
}
