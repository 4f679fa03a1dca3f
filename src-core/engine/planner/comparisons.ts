// Writes the SQL that compares a column with a number or a date, and finds the column when the question names none.
import { quoteString } from '../sql/statement.ts';
import type { TypedColumn } from '../values/column-types.ts';
import type { Period } from './literal-values.ts';
import {
  findFieldsByStems,
  getFieldUnit,
  isDateField,
  isMeasureField,
  isNumericField,
  isYearField,
  selectField,
  type Field,
} from './fields.ts';
import { declineQuestion, MAX_FULL_NAME_DISTANCE, type Question } from './phrases.ts';
import { MEASURE_WORDS, ROLE_WORDS, type Measure, type Operator } from './vocabulary.ts';
import { computeStems, type DateLiteral, type NumberLiteral } from './words.ts';

const SIGNIFICANT_DIGIT_COUNT = 15;
const ISO_DAY_LENGTH = 10;
const MAX_TIME_FIELD_DEPTH = 2;
const DAYS_PER_SHORTEST_MONTH_MS = 28 * 86_400_000;

export const isTimeField = (field: Field): boolean => !field.isArray && (isDateField(field) || isYearField(field));

/** Returns the records' only time column, or else the one that says when each record came to exist. */
export function findDefaultTimeField({ model, phrases }: Question, predicate = isTimeField): Field | undefined {
  const isCandidate = (field: Field): boolean =>
    field.depth <= MAX_TIME_FIELD_DEPTH + Number(model.kindStems.has(field.stems[0]!)) &&
    !field.isArray &&
    predicate(field);
  const nounStems = new Set([
    ...model.subjectStems,
    ...phrases.flatMap(({ text }) => (text.endsWith('ed') ? [] : computeStems(text))),
  ]);
  const named = findFieldsByStems(model, MEASURE_WORDS.time, nounStems).filter(
    ({ field, distance }) => distance <= MAX_FULL_NAME_DISTANCE && isCandidate(field),
  );
  const namedDates = named.filter(({ field }) => isDateField(field));
  const matches = namedDates.length > 0 ? namedDates : named;
  const nearest = matches.filter(({ distance }) => distance === matches[0]!.distance).map(({ field }) => field);
  if (nearest.length === 1 || (nearest.length > 1 && hasEqualDays(nearest))) return nearest[0];
  const authored = nearest.filter(({ stems }) => stems.some((stem) => ROLE_WORDS.author.has(stem)));
  if (nearest.length > 0) return authored.length === 1 ? authored[0] : undefined;
  const candidates = model.fields.filter(isCandidate);
  return candidates.length === 1 ? candidates[0] : undefined;
}

/** True when `fields` are spellings of one time, such as a Unix time and its ISO 8601 form. */
function hasEqualDays(fields: Field[]): boolean {
  if (!fields.every(isDateField)) return false;
  const days = fields.map((field) =>
    getDateValues(field)
      .map((value) => String(value).slice(0, ISO_DAY_LENGTH))
      .join(),
  );
  return new Set(days).size === 1;
}

const getDateValues = (field: Field): TypedColumn['values'] =>
  field.column.getTyped(field.getType() === 'date' ? undefined : 'date').values;

/** Returns the column that `measure` implies, or with no `measure` the only numeric column. */
export function findMeasureField(
  { model }: Question,
  measure: Measure | undefined,
  predicate: (field: Field) => boolean = () => true,
): Field | undefined {
  const isCandidate = (field: Field): boolean => !field.isArray && isMeasureField(field) && predicate(field);
  const named = measure
    ? findFieldsByStems(model, MEASURE_WORDS[measure]).filter(({ field }) => isCandidate(field))
    : [];
  if (named.length > 0) return selectField(named, () => true);
  const dimension = measure && { duration: 'seconds', size: 'bytes' }[measure as string];
  const candidates = model.fields.filter(
    (field) => isCandidate(field) && (!measure || (dimension && getFieldUnit(field)?.dimension === dimension)),
  );
  return candidates.length === 1 ? candidates[0] : undefined;
}

/** Returns `literal` in the unit of `field`, or undefined when that unit is unknown or different. */
export function convertNumber(field: Field, literal: NumberLiteral): number | undefined {
  if (!isNumericField(field)) return undefined;
  const { amount, dimension, unitStems, isPercentage } = literal;
  const samples = field.getSamples();
  const unit = getFieldUnit(field);
  if (unitStems) {
    const stems = [...field.stems, ...computeStems(samples[0]!)];
    return stems.some((stem) => unitStems.has(stem)) ? amount : undefined;
  }
  // A column of fractions may or may not be a percentage.
  if (isPercentage && samples.every((sample) => Math.abs(Number(sample)) <= 1)) return undefined;
  if (dimension === 'plain') return field.getType() === 'seconds' && amount !== 0 ? undefined : amount;
  return unit?.dimension === dimension
    ? Number((amount / unit.amount).toPrecision(SIGNIFICANT_DIGIT_COUNT))
    : undefined;
}

export const formatNumberComparison = (sql: string, operator: Operator, [low, high]: number[]): string =>
  operator === 'between' ? `${sql} BETWEEN ${low} AND ${high}` : `${sql} ${operator} ${low}`;

/** A period is an interval, so "after 2020" starts when 2020 ends. `literals` has two items for `between`. */
export function formatDateComparison(field: Field, operator: Operator, literals: DateLiteral[]): string {
  const last = literals.at(-1)!;
  const years = last.needsYear ? listYears(field) : [new Date(last.getPeriod(0).start).getUTCFullYear()];
  const periods = literals.map((literal) => literal.getPeriod(years[0] ?? declineQuestion('The column has no date.')));
  const [start, end] = [periods[0]!.start - periods[0]!.utcOffset, periods.at(-1)!.end - periods.at(-1)!.utcOffset];
  if (start >= end) declineQuestion('The range is empty.');
  if (years.length > 1) return formatMonthComparison(field, operator, { start, end, utcOffset: 0 });

  const formatBound = (time: number): string => {
    const text = new Date(time).toISOString().replace(/T00:00:00.000Z$|\.000(?=Z$)/, '');
    if (!isDateField(field) && !text.endsWith('-01-01')) declineQuestion('The column has only years.');
    return isDateField(field) ? quoteString(text) : text.slice(0, 4);
  };
  const { sql } = field;
  if (operator === '<' || operator === '>=') return `${sql} ${operator} ${formatBound(start)}`;
  if (operator === '>' || operator === '<=') return `${sql} ${operator === '>' ? '>=' : '<'} ${formatBound(end)}`;
  return `${sql} >= ${formatBound(start)} AND ${sql} < ${formatBound(end)}`;
}

/** Selects whole months in every year. */
function formatMonthComparison(field: Field, operator: Operator, { start, end }: Period): string {
  const isWholeMonths =
    end - start >= DAYS_PER_SHORTEST_MONTH_MS && [start, end].every((time) => new Date(time).getUTCDate() === 1);
  if (!isWholeMonths || (operator !== '=' && operator !== 'between')) declineQuestion('The date has no year.');
  const [first, last] = [start, end - 1].map((time) => quoteString(new Date(time).toISOString().slice(5, 7)));
  return `strftime('%m', ${field.sql}) ${first === last ? `= ${first}` : `BETWEEN ${first} AND ${last}`}`;
}

function listYears(field: Field): number[] {
  if (!isDateField(field)) return [];
  return [...new Set(getDateValues(field).map((value) => parseInt(String(value), 10)))].filter(Number.isInteger);
}
