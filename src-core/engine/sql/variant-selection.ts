// Selects the reading of a column that a use needs: its converted values, or its text, numbers or dates.
import { WinnowError } from '../../common/errors.ts';
import type { Codec, TypedValue } from '../values/column-types.ts';
import {
  findComparison,
  findEnclosingCall,
  inferUsage,
  RANGE_OPERATORS,
  type Call,
  type ColumnUse,
} from './column-uses.ts';
import { formatIdentifier, isToken, quoteString, type Token } from './statement.ts';
import type { Column, Variant } from './table.ts';

/** A pattern that fits ISO 8601, such as '2024-07%'. */
const ISO_PATTERN = /^[%^]?(?:[\d_]{4}(?:-|[%*]$)|[-T]\d\d)[-\d:TZ_%*]*$/;
/** The arguments of `substr` that select whole parts of an ISO 8601 date, such as `1,7` for the month. */
const ISO_SUBSTRING_PATTERN = /^(?:1,(?:[347]|\d\d)|0,(?:5|8|11)|6,[25]|9,2|1[258](?:,\d+)?)$/;
/** Currency signs, percent signs, group separators and spaces, which a converted number has lost already. */
const NUMBER_DECORATION_PATTERN = /^[\p{Sc}%,\s]*$/u;
/** The share of a text column that must be numbers or dates for it to be ordered as such. */
const MIN_TYPED_RATIO = 0.5;

export const parseLiteral = (codec: Codec, literal: string): string | number | undefined =>
  codec.parseLiteral ? codec.parseLiteral(literal) : codec.parseCell(literal);

export function createTypeError(column: Column, cause: string): WinnowError {
  const [example] = column.sampleCells();
  const exampleText = example === undefined ? '' : ` It has values such as ${JSON.stringify(example.slice(0, 80))}.`;
  return new WinnowError('bad-sql', `Column ${formatIdentifier(column.name)} ${cause}.${exampleText}`);
}

/** `uses` are those of one occurrence of `column`, which has several when it is selected under an alias. */
export function selectVariant(tokens: Token[], column: Column, uses: ColumnUse[]): Variant | undefined {
  const variants = uses.map((use) => selectUseVariant(tokens, column, use));
  const isOrdered = uses.some(
    ({ usage }, index) => variants[index] !== 'text' && (usage === 'number' || usage === 'order'),
  );
  if (!variants.includes('text') || !isOrdered) return variants.find((variant) => variant !== undefined);
  // A function such as `printf` or `||` can also format the converted value.
  if (uses.every(({ usage }, index) => variants[index] !== 'text' || usage === 'text'))
    return variants.find((variant) => variant !== undefined && variant !== 'text');
  const textName = formatIdentifier(`${column.name}:text`);
  throw createTypeError(column, `is used both as text and by value under one alias, so select ${textName} as well`);
}

function hasMostly(column: Column, variant: 'number' | 'date'): boolean {
  // Prose is rejected without parsing every row.
  if (column.estimateTypedRatio(variant) < MIN_TYPED_RATIO / 2) return false;
  const { values, mismatchedRows } = column.getTyped(variant);
  const count = values.filter((value) => value !== null).length;
  return count > MIN_TYPED_RATIO * (count + mismatchedRows.length);
}

/** Returns the lower-case name of the function whose result the operand is range-compared with. */
function findComparedFunction(tokens: Token[], { end }: ColumnUse): string {
  const operand = tokens[end + 2];
  if (!isToken(tokens[end + 1], ...RANGE_OPERATORS) || !operand) return '';
  if (isToken(operand, 'CURRENT_DATE', 'CURRENT_TIMESTAMP')) return 'date';
  const isUnixFormat = operand.value.toLowerCase() === 'strftime' && tokens[end + 4]?.value === '%s';
  return isUnixFormat ? 'unixepoch' : operand.role === 'function' ? operand.value.toLowerCase() : '';
}

function selectUseVariant(tokens: Token[], column: Column, use: ColumnUse): Variant | undefined {
  const { usage, comparison, call } = use;
  const { codec, mismatchedRows } = column.getTyped();
  const { type } = codec;
  const strings = comparison?.literals.filter(({ kind }) => kind === 'string').map(({ value }) => value) ?? [];
  const comparedFunction = findComparedFunction(tokens, use);
  const isComparedWithDate = /^date(?:time)?$/.test(comparedFunction);
  if (type === 'text') {
    const isDateRange = usage === 'order' && (isComparedWithDate || strings.some((each) => /^\d{4}-\d\d/.test(each)));
    if (isDateRange || usage === 'date') return hasMostly(column, 'date') ? 'date' : undefined;
    if (usage === 'cast' || (usage === 'order' && strings.length === 0))
      return hasMostly(column, 'number') ? 'number' : undefined;
    if (usage !== 'number') return undefined;
    const numbers = column.getTyped('number');
    if (numbers.mismatchedRows.length > 0 && numbers.values.every((value) => value === null))
      throw createTypeError(column, 'holds no numbers');
    return 'number';
  }
  if (usage === 'pattern') {
    const isIsoPattern = strings.length > 0 && strings.every((pattern) => ISO_PATTERN.test(pattern));
    if (type === 'date' && isIsoPattern) return undefined;
    return type === 'unix time' && isIsoPattern ? 'date' : selectTextVariant(column);
  }
  if (type === 'version' && (usage === 'cast' || usage === 'argument')) return 'text';
  if (type === 'version' && usage === 'number' && !comparison)
    throw createTypeError(column, 'holds versions, which can be compared and sorted but have no sum or average');
  if (
    type === 'unix time' &&
    (usage === 'date' || isComparedWithDate || strings.some((each) => /^\d{4}(?:-|$)/.test(each)))
  )
    return 'date';
  const isYear = comparison?.literals.every(({ text }) => /^\d{4}$/.test(text));
  if (type === 'date' && ((usage === 'number' && !isYear) || /^(?:unixepoch|julianday)$/.test(comparedFunction)))
    throw createTypeError(column, "holds dates, so compare it with a string such as '2024-07-01', or use julianday()");
  if (usage === 'text') {
    const readsConverted = type === 'date' ? fitsIsoDate(call) : type === 'number' && isNumberCleanup(tokens, call);
    return readsConverted ? undefined : selectTextVariant(column);
  }
  const unparsed = strings.find((literal) => parseLiteral(codec, literal) === undefined);
  if (unparsed !== undefined && usage === 'order')
    throw createTypeError(column, `holds values of type ${type}, and ${quoteString(unparsed)} is not one`);
  // Only the source's text can equal a value such as 'n/a'.
  return unparsed !== undefined && (unparsed !== '' || mismatchedRows.length > 0 || !isToken(tokens[use.end + 1], '='))
    ? 'text'
    : undefined;
}

/** Returns undefined for a column of plain integers, whose values are spelled as their text. */
function selectTextVariant(column: Column): Variant | undefined {
  const { values } = column.getTyped();
  const isPlain = (text: TypedValue, row: number): boolean =>
    text === null || (Number.isInteger(values[row]) && String(values[row]) === text);
  return column.getTyped('text').values.every(isPlain) ? undefined : 'text';
}

/** False for a call that can only mean the source's spelling of a date, such as `substr(day, 7, 4)`. */
function fitsIsoDate(call: Call | undefined): boolean {
  if (!call?.name.startsWith('substr')) return call?.name !== 'length';
  const positions = call.arguments.slice(2);
  return (
    positions.some(({ kind }) => kind === 'name') ||
    ISO_SUBSTRING_PATTERN.test(positions.map(({ text }) => text).join(''))
  );
}

/** True for `CAST(replace(price, '$', '') AS REAL)`, which on the source's text would read `$1,200` as 1. */
function isNumberCleanup(tokens: Token[], call: Call | undefined): boolean {
  if (!call || !/^(?:replace|[lr]?trim)$/.test(call.name)) return false;
  const strings = call.arguments.filter(({ kind }) => kind === 'string');
  if (!strings.every(({ value }) => NUMBER_DECORATION_PATTERN.test(value))) return false;
  const outerCall = findEnclosingCall(tokens, call);
  const comparison = findComparison(tokens, call);
  const usage = inferUsage(tokens, call, comparison, outerCall);
  return usage === 'cast' || (usage === 'number' && !comparison) || isNumberCleanup(tokens, outerCall);
}
