// Reads the words that relate a row to a condition's operand and add no condition of their own.
import type { Condition } from './conditions.ts';
import { computeDistinctRatio } from './fields.ts';
import {
  consumePhrases,
  followsAuxiliarySubject,
  hasType,
  MAX_FULL_NAME_DISTANCE,
  type Phrase,
  type Question,
} from './phrases.ts';
import { CLASSIFIER_NOUNS, computeStem, CONDITION_VERBS } from './vocabulary.ts';
import { isPlural } from './words.ts';

const ARTICLE_PATTERN = /^(?:an?|the)$/;
const WORD_PATTERN = /^[a-z]+(?<!ly)$/;

export function readRelationWords(question: Question, conditions: Condition[]): void {
  const candidates = question.phrases.filter(({ isConsumed, words }) => !isConsumed && words.length <= 2);
  consumePhrases(...candidates.filter((phrase) => isClassifier(question, phrase, conditions)));
  consumePhrases(...candidates.filter((phrase) => isRelationVerb(question, phrase, conditions)));
}

/** True for a noun that says what kind of thing an adjacent value is: "the Running state", "in Hubei province". */
function isClassifier({ phrases }: Question, phrase: Phrase, conditions: Condition[]): boolean {
  if (phrase.keyword && phrase.text !== 'use') return false;
  const contentPhrases = phrases.filter(({ text }) => !ARTICLE_PATTERN.test(text));
  const index = contentPhrases.indexOf(phrase);
  const isOperand = (offset: number): boolean =>
    conditions.some(({ kind, operand }) => /value|range/.test(kind) && operand === contentPhrases[index + offset]);
  if (CLASSIFIER_NOUNS.has(computeStem(phrase.text))) return isOperand(-1) || isOperand(1);
  // After "have" or "with", the noun is another thing: "have a late fee".
  return (
    isOperand(-1) &&
    phrases[phrases.indexOf(phrase) - 1]!.values.length > 0 &&
    /^(?:in|on|at|from|to|under|within|during)$/.test(contentPhrases[index - 2]?.text ?? '') &&
    phrase.values.length === 0 &&
    /^[a-z]+(?<!ed|ing|ly)$/.test(phrase.words[0]!.text) &&
    !isPlural(phrase.text) &&
    (!contentPhrases[index + 1] || hasType(contentPhrases[index + 1], 'filler', 'preposition', 'and', 'or'))
  );
}

/** Returns the condition whose operand follows `verb`, past function words and consumed names. */
function findObject({ phrases }: Question, verb: Phrase, conditions: Condition[]): Condition | undefined {
  for (const phrase of phrases.slice(phrases.indexOf(verb) + 1)) {
    const condition = conditions.find(({ operand }) => operand === phrase);
    if (condition) return condition;
    const isLink = phrase.isConsumed || hasType(phrase, 'filler', 'preposition');
    if (!isLink || phrase.text === 'by' || hasType(phrase, 'not')) break;
  }
  return undefined;
}

function isRelationVerb(question: Question, verb: Phrase, conditions: Condition[]): boolean {
  const { phrases } = question;
  if (verb.values.length > 0 || verb.number || verb.date) return false;
  const index = phrases.indexOf(verb);
  const [previous, next] = [phrases[index - 1], phrases[index + 1]];
  const object = findObject(question, verb, conditions);
  // In "did ada send", the operand is the subject.
  const hasSubject =
    conditions.some(
      ({ operand }) => operand === previous || (previous?.isConsumed && operand === phrases[index - 2]),
    ) && followsAuxiliarySubject(phrases, index);
  const isActive =
    previous !== undefined &&
    ((previous.isConsumed && isPlural(previous.words.at(-1)!.lower)) || /^(?:that|which|who)$/.test(previous.text));
  if (verb.keyword) {
    const { type, isExistential = false } = verb.keyword;
    // In "users who wrote in this channel", the object is the result.
    const following = phrases.slice(index + 1).filter((phrase) => !hasType(phrase, 'filler', 'preposition'));
    const hasResultObject = isActive && following.length === 1 && following[0]!.isConsumed && next?.text !== 'by';
    return type === 'verb' && (object !== undefined || hasSubject || hasResultObject || isExistential);
  }

  if (verb.fields.some(({ distance }) => distance <= MAX_FULL_NAME_DISTANCE) || !WORD_PATTERN.test(verb.words[0]!.text))
    return false;
  if (!object || !/value|range/.test(object.kind)) return false;
  const links = phrases.slice(index + 1, phrases.indexOf(object.operand));
  const hasColumnName = [...links, phrases[phrases.indexOf(object.operand) + 1]].some((phrase) =>
    phrase?.fields.some(({ field }) => field === object.field),
  );
  const stem = computeStem(verb.text);
  // In "rejected with status 403", the status is the outcome.
  if (CONDITION_VERBS.has(stem))
    return next?.text === 'with' && object.field.keyStems.some((each) => CLASSIFIER_NOUNS.has(each));
  if (next?.text === 'as') return true;
  if (object.operand.date && object.kind === 'range') return false;
  // In "countries that border Peru", the object is another row.
  if (object.kind === 'value' && !hasColumnName && computeDistinctRatio(object.field) === 1) return false;
  // A participle with a preposition, as in "evicted on node 3", may be a condition that no column holds.
  const isParticiple = verb.text.endsWith('ed') && (!isActive || hasType(next, 'preposition'));
  return isParticiple ? hasColumnName && next?.text === 'with' : isActive;
}
