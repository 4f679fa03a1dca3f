// Converts a column of numbers. Its symbols together select one dimension, so `5m` beside `2 km` is metres.
import { splitWords } from '../../common/words.ts';
import { createCodec, hasNameWord, reuseResults, type Codec, type TypeHints } from './codec.ts';
import { parseQuantity, type Quantity } from './quantities.ts';
import {
  createSizeDimension,
  DIMENSIONS,
  DURATION,
  findFactor,
  isSelfEvident,
  LENGTH,
  MAGNITUDE,
  MAX_FIXED_DURATION,
  SIZE,
  type Dimension,
} from './units.ts';

/** How the units of one column convert. */
interface Scale {
  type?: Codec['type'];
  /** Returns undefined when `unit`, which may be empty, does not belong in the column. */
  getFactor: (unit: string) => number | undefined;
  assumption?: string;
}

const PLAIN_NUMBER_PATTERN = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
const MAX_EXACT_DIGIT_COUNT = 15;
const MAX_LISTED_CURRENCY_COUNT = 6;
const PERCENT_NAME_PATTERN = /^(?:pct|percent|percentage)$/;

/** A long integer stays a string, which SQLite converts without rounding. */
export function parsePlainNumber(cell: string): string | number | undefined {
  if (!PLAIN_NUMBER_PATTERN.test(cell)) return undefined;
  return cell.length > MAX_EXACT_DIGIT_COUNT && !cell.includes('.') ? cell : Number(cell);
}

/** Also accepts a number that words or one slash follow, as in "404 Not Found", "12 ms since start" or "4.5/5". */
function parseLeadingQuantity(text: string, hasDecimalComma = false): Quantity | undefined {
  const whole = parseQuantity(text, hasDecimalComma);
  if (whole) return whole;
  const [twoWords, firstWord, secondWord = ''] = /^(\S{1,30}) (\p{L}+)(?= )/u.exec(text) ?? [];
  const hasUnit = secondWord !== 'in' && DIMENSIONS.some((dimension) => findFactor(dimension, secondWord));
  const head = (hasUnit ? twoWords : firstWord) ?? /^[^/]{1,30}(?=\/[^/]{1,30}$)/.exec(text)?.[0];
  const quantity = head === undefined ? undefined : parseQuantity(head, hasDecimalComma);
  return quantity && { ...quantity, annotation: text.slice(head!.length).trim() };
}

export function createNumberCodec(values: string[], hints: TypeHints): Codec {
  const formatted = values.filter((value) => !PLAIN_NUMBER_PATTERN.test(value));
  const parsed = formatted.map((value) => parseLeadingQuantity(value));
  const quantities = parsed.filter((quantity) => quantity !== undefined);
  const marks = new Set(quantities.map(({ decimalMark }) => decimalMark));
  const hasDecimalComma = hints.hasDecimalComma || (marks.has(',') && !marks.has('.'));
  const parseFormatted = hasDecimalComma
    ? (text: string) => parseLeadingQuantity(text, true)
    : reuseResults(formatted, parsed, parseLeadingQuantity);
  const hasBareNumbers =
    quantities.some(({ unit, amount }) => unit === '' && amount !== 0) ||
    (formatted.length < values.length && values.some((value) => value !== '0' && PLAIN_NUMBER_PATTERN.test(value)));
  const currencies = [...new Set(quantities.map(({ currency }) => currency))].filter((each) => each !== undefined);
  const scale = inferScale(quantities, { hints, formatted, hasBareNumbers, valueCount: values.length });
  const clock = inferClock(quantities, hints);
  const bareFactor = scale.getFactor('');

  function convertQuantity(quantity: Quantity | undefined, getFactor: Scale['getFactor']): number | undefined {
    if (!quantity) return undefined;
    if (quantity.amount === 0 && quantity.unit === '') return 0;
    const factor = getFactor(quantity.unit);
    if (factor === undefined) return undefined;
    const value = quantity.amount * factor * (quantity.clockPartCount === 2 ? clock.factor : 1);
    // Without rounding, 1.1 × 1,000 would not equal 1,100.
    const isExact = factor === 1 || (Number.isInteger(value) && Math.abs(value) < 10 ** MAX_EXACT_DIGIT_COUNT);
    return isExact ? value : Number(value.toPrecision(MAX_EXACT_DIGIT_COUNT));
  }

  function parseCell(cell: string): string | number | undefined {
    const plainNumber = bareFactor === 1 && !(hasDecimalComma && cell.includes('.')) && parsePlainNumber(cell);
    if (plainNumber || plainNumber === 0) return plainNumber;
    return convertQuantity(parseFormatted(cell), scale.getFactor);
  }

  function parseLiteral(literal: string): string | number | undefined {
    const plainNumber = parsePlainNumber(literal);
    if (plainNumber !== undefined) return plainNumber;
    const quantity = parseQuantity(literal, hasDecimalComma);
    // Only the source's text can equal a literal with an annotation, or distinguish currencies.
    if (quantity?.annotation || (quantity?.currency && currencies.some((other) => other !== quantity.currency)))
      return undefined;
    return convertQuantity(quantity, (unit) => {
      if (scale.assumption || unit === '') return unit === '' ? 1 : scale.getFactor(unit);
      return convertToNamedUnit(unit, hints) ?? scale.getFactor(unit);
    });
  }

  const annotation = quantities.find((quantity) => quantity.annotation)?.annotation;
  return createCodec({ type: scale.type ?? 'number', parseCell, parseLiteral }, [
    currencies.length > 1 &&
      `mixes currencies (${currencies.slice(0, MAX_LISTED_CURRENCY_COUNT).join(', ')}) that are not converted, so a figure across them is not an amount of any one`,
    scale.assumption,
    clock.assumption,
    quantities.some(({ isAge }) => isAge) && 'is an age, so a larger value is earlier',
    describeMarks(marks, hasDecimalComma),
    annotation && `is read without text such as ${JSON.stringify(annotation.slice(0, 30))}`,
  ]);
}

function describeMarks(marks: Set<Quantity['decimalMark']>, hasDecimalComma: boolean): string | undefined {
  if (marks.has(',') && marks.has('.'))
    return `mixes decimal commas and points, with 1,234 read as ${hasDecimalComma ? '1.234' : '1234'}`;
  if (hasDecimalComma) return 'is read with a decimal comma (1.234,5 is 1234.5)';
  return marks.has('ambiguous') && !marks.has('.') ? 'is read with a decimal point (1,234 is 1234)' : undefined;
}

/** Returns the seconds in the last part of a duration such as 12:34. */
function inferClock(quantities: Quantity[], hints: TypeHints): { factor: number; assumption?: string } {
  if (!quantities.some(({ clockPartCount }) => clockPartCount === 2)) return { factor: 1 };
  const isSettled = quantities.some(({ clockPartCount, amount }) => clockPartCount === 3 || !Number.isInteger(amount));
  if (!isSettled && hasNameWord(hints, /^(?:hours?|hrs)$/))
    return { factor: 60, assumption: 'has 1:30 read as hours and minutes' };
  return { factor: 1, assumption: `has 1:30 read as minutes and seconds${isSettled ? '' : ', but may mean hours'}` };
}

/** Converts `unit` to the one that the name of a column of plain numbers gives, as in `duration_ms`. */
function convertToNamedUnit(unit: string, hints: TypeHints): number | undefined {
  if (unit === '%') return hints.columnName.includes('%') || hasNameWord(hints, PERCENT_NAME_PATTERN) ? 1 : undefined;
  const words = splitWords(hints.columnName);
  // The first word of `min_price` or `days_open` is less often a unit than the last.
  const symbols = [words.at(-1) ?? '', ...(words.includes('size') ? ['bytes'] : [])];
  for (const symbol of symbols) {
    for (const dimension of DIMENSIONS) {
      const [from, to] = [findFactor(dimension, unit), findFactor(dimension, symbol)];
      if (from && to) return from / to;
    }
  }
  return undefined;
}

interface ColumnEvidence {
  hints: TypeHints;
  /** The values that are not plain numbers. */
  formatted: string[];
  /** Some value other than 0 has no unit. */
  hasBareNumbers: boolean;
  valueCount: number;
}

const PLAIN_SCALE: Scale = { getFactor: (unit) => (unit === '' ? 1 : findFactor(MAGNITUDE, unit)) };

function inferScale(quantities: Quantity[], evidence: ColumnEvidence): Scale {
  const withUnit = quantities.filter(({ unit }) => unit !== '');
  if (withUnit.length === 0) return PLAIN_SCALE;
  const groups = [...Map.groupBy(withUnit, ({ unit }) => unit)].sort(([, a], [, b]) => b.length - a.length);
  const countMatches = (dimension: Dimension): number =>
    groups.reduce((sum, [unit, { length }]) => sum + (findFactor(dimension, unit) ? length : 0), 0);
  const isNamed = ({ namePattern }: Dimension): boolean => !!namePattern && hasNameWord(evidence.hints, namePattern);
  const hasCurrency = quantities.some(({ currency }) => currency);
  const dimensions = hasCurrency ? [MAGNITUDE] : DIMENSIONS.filter((each) => isSelfEvident(each) || isNamed(each));
  const maxCount = Math.max(...dimensions.map(countMatches));
  const [commonUnit, { length: commonCount }] = groups[0]!;
  if (maxCount < commonCount) return createUnknownUnitScale(commonUnit, evidence.hasBareNumbers);

  const candidates = dimensions.filter((dimension) => countMatches(dimension) === maxCount);
  // In a name such as `cpu_time`, the last word is the measure.
  const lastWord = splitWords(evidence.hints.columnName).at(-1) ?? '';
  const named = candidates.find(({ namePattern }) => namePattern?.test(lastWord)) ?? candidates.findLast(isNamed);
  const dimension = named ?? guessDimension(candidates, withUnit, evidence.formatted);
  const units = groups.map(([unit]) => unit).filter((unit) => findFactor(dimension, unit));
  const scale = createScale(dimension, units, evidence, withUnit.length * 2 < evidence.valueCount);
  const others = named ? [] : candidates.filter((other) => other !== dimension).map(({ baseUnit }) => baseUnit);
  if (others.length === 0) return scale;
  const caveat = `, but is ambiguous: ${units.slice(0, 3).join(', ')} may also mean ${others.join(' or ')}`;
  return { ...scale, assumption: scale.assumption + caveat };
}

/** Selects among dimensions that all have the column's symbols, by how such values are usually written. */
function guessDimension(candidates: Dimension[], quantities: Quantity[], formatted: string[]): Dimension {
  if (candidates.includes(LENGTH) && formatted.some((value) => /\d m+$/.test(value))) return LENGTH;
  const bytes = quantities.filter(({ unit }) => unit === 'B');
  const hasWholeBytes = bytes.length > 0 && bytes.every(({ amount }) => Number.isInteger(amount));
  return hasWholeBytes && candidates.includes(SIZE) ? SIZE : candidates[0]!;
}

/** For a unit that converts to no other, such as `%` or `items`. */
function createUnknownUnitScale(commonUnit: string, hasBareNumbers: boolean): Scale {
  const foldUnit = (unit: string): string =>
    unit.toLowerCase().replace(/s$|^percent$/, (end) => (end === 's' ? '' : '%'));
  const name = commonUnit === '%' ? 'percent (5% is 5)' : commonUnit;
  return {
    getFactor: (unit) => (unit === '' || foldUnit(unit) === foldUnit(commonUnit) ? 1 : undefined),
    assumption: `is in ${name}${hasBareNumbers ? ', as are its numbers without a unit' : ''}`,
  };
}

function createScale(dimension: Dimension, units: string[], evidence: ColumnEvidence, isMostlyBare: boolean): Scale {
  const [unit] = units as [string];
  if (dimension === MAGNITUDE) {
    const examples = units.slice(0, 3).map((each) => `1${each} is ${findFactor(MAGNITUDE, each)}`);
    return { ...PLAIN_SCALE, assumption: `has its suffixes expanded (${examples.join(', ')})` };
  }
  if (dimension === SIZE) return createSizeScale(units);
  const { type, baseUnit } = dimension;
  const unitFactor = findFactor(dimension, unit)!;
  const hasOneUnit = units.every((each) => findFactor(dimension, each) === unitFactor);
  const isFixedDuration = dimension === DURATION && unitFactor <= MAX_FIXED_DURATION;
  // A statement compares "12 km" or "34 years" with the number as written, but "20 ms" in seconds.
  if (hasOneUnit && isSelfEvident(dimension) && (!isFixedDuration || isMostlyBare)) {
    return {
      getFactor: (each) => (each === '' ? 1 : (findFactor(dimension, each) ?? NaN) / unitFactor || undefined),
      assumption: `is in ${unitFactor === 1 ? baseUnit : unit}${evidence.hasBareNumbers ? ', as are its numbers without a unit' : ''}`,
    };
  }
  // Among several units, that of a bare number is unknown, unless bare numbers are the rule.
  const bareFactor = !isSelfEvident(dimension) || isMostlyBare ? 1 : hasOneUnit ? unitFactor : undefined;
  const bareUnit = bareFactor === 1 ? baseUnit : unit;
  const hasCalendarUnit = dimension === DURATION && evidence.formatted.some((value) => /\d ?(?:y|mo)/i.test(value));
  return {
    type,
    getFactor: (each) => (each === '' ? bareFactor : findFactor(dimension, each)),
    assumption:
      `is in ${baseUnit}${hasCalendarUnit ? ' (a month is 30 days, a year 365)' : ''}` +
      (evidence.hasBareNumbers && bareFactor ? `, with numbers without a unit read as ${bareUnit}` : ''),
  };
}

/** A literal such as '5MB' takes the base of the column's own suffixes, so that it equals the cell `5M`. */
function createSizeScale(units: string[]): Scale {
  const letter = units.find((unit) => /^[kmgtp]$/i.test(unit));
  const symbol = units.find((unit) => /^[kmgtp]b$/i.test(unit));
  const dimension = createSizeDimension(symbol && !letter ? 1000 : 1024, letter && !symbol ? 1024 : 1000);
  const examples = [letter, symbol].flatMap((unit) => (unit ? [`1${unit} is ${findFactor(dimension, unit)}`] : []));
  return {
    type: 'bytes',
    getFactor: (unit) => (unit === '' ? 1 : findFactor(dimension, unit)),
    assumption: `is in bytes${examples.length > 0 ? ` (${examples.join(', ')})` : ''}`,
  };
}
