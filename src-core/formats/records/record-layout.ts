// Infers how a text separates its records, and which keys they have.
import { Lines } from '../lines.ts';
import { type Field, parseFieldLine } from './fields.ts';

export const HEADING = /^(#{1,6}) +/;
export const RULE = /^(?:[-=_*─━]{3,}|\* \* \*) *$/;
export const ITEM_MARKER = /^(?:[-*+•]|\d{1,9}[.)]) +/;
const FENCE = /^\s*(?:```|~~~)/;
const DECORATED_TITLE = /^(?:[-=*]{2,} |\[)/;
const LOWER_CASE_WORDS = /^[\p{Ll} ']+$/u;
const SENTENCE = /[.!?。！？]$|^(?:\S+ ){6}/;
const MAX_FENCE_LINE_COUNT = 200;
const MAX_TITLE_LENGTH = 200;
const MIN_RECORD_COUNT = 3;
/** A core key occurs in at least this fraction of the records. */
const MIN_CORE_KEY_RATIO = 0.8;
const MIN_REPEATED_KEY_RATIO = 0.1;
/** The fraction of the segments that must be records, and of those that must start with the same key. */
const MIN_REGULAR_RATIO = 0.75;
/** The fraction of the non-blank lines that must be titles or fields. With 3 core keys, bodies may be longer. */
const MIN_FIELD_LINE_RATIO = { fewKeys: 0.6, manyKeys: 0.2 };
const MIN_DATA_VALUE_RATIO = 0.8;
/** A manual has code examples under its headings. */
const MAX_FENCED_RECORD_RATIO = 0.3;

/** What starts a record. `key` is a repetition of the first key. */
export type Separator = `heading ${number}` | 'item' | 'rule' | 'blank' | 'key';

export interface RecordLayout {
  separator: Separator;
  leadKey: string;
  /** Whether a line that is not a field, such as `=== Order 7 ===`, precedes the fields of most records. */
  hasTitles: boolean;
  coreKeys: Set<string>;
  /** The core keys and the optional ones, without those that a few bodies happen to contain. */
  repeatedKeys: Set<string>;
}

/** The lines in [`first`, `stop`). */
export interface Segment {
  first: number;
  stop: number;
  /** False for the text before the first record, and for a heading above the records' level. */
  isCandidate: boolean;
}

const parseAllFields = (lines: Lines, line: number): Field[] => parseFieldLine(lines, line, () => true);

/** Returns the keys of the consecutive field lines from `line`, at most `maxLineCount` of them. */
function readKeyRun(lines: Lines, line: number, maxLineCount: number): string[] {
  const keys: string[] = [];
  for (let next = line; next < line + maxLineCount; next++) {
    const fields = parseAllFields(lines, next);
    if (fields.length === 0) break;
    keys.push(...fields.map(({ key }) => key));
  }
  return keys;
}

function followsBoundary(lines: Lines, line: number): boolean {
  const previous = lines.getPrefix(line - 1);
  return previous.trim() === '' || RULE.test(previous) || HEADING.test(previous);
}

function canBeTitle(lines: Lines, line: number, repeatedKeys: Set<string>): boolean {
  const prefix = lines.getPrefix(line);
  return (
    prefix.trim() !== '' &&
    prefix.length <= MAX_TITLE_LENGTH &&
    !RULE.test(prefix) &&
    !repeatedKeys.has(parseAllFields(lines, line)[0]?.key ?? '') &&
    (followsBoundary(lines, line) || DECORATED_TITLE.test(prefix))
  );
}

/** With `isFirst`, no boundary is needed, since a preamble such as "Found 3 items:" may touch the first record. */
function isBlockStart(lines: Lines, line: number, layout: RecordLayout, isFirst = false): boolean {
  const { leadKey, coreKeys, repeatedKeys } = layout;
  const hasTitle = layout.hasTitles && canBeTitle(lines, line, repeatedKeys);
  if (!hasTitle && !isFirst && !followsBoundary(lines, line)) return false;
  const keys = readKeyRun(lines, hasTitle ? line + 1 : line, 2 * coreKeys.size);
  if (isFirst && !hasTitle && !repeatedKeys.has(keys[0] ?? '')) return false;
  // A result that was cut off may end with a single field.
  if (keys[0] === leadKey && lines.skipBlankLines(line + 1) === lines.count) return true;
  const coreKeyCount = keys.filter((key) => coreKeys.has(key)).length;
  return coreKeyCount > 1 && (keys[0] === leadKey || coreKeyCount >= coreKeys.size - 1);
}

/** Splits `lines` at each start of a record. Fenced code is never split. */
export function* splitSegments(lines: Lines, layout: RecordLayout): Generator<Segment, void> {
  const { separator } = layout;
  const recordLevel = separator.startsWith('heading') ? Number(separator.at(-1)) : undefined;
  let segment = { first: 0, isCandidate: false };
  let hasStarted = false;
  let fenceStop = 0;
  for (let line = 0; line < lines.count; line++) {
    if (line < fenceStop || lines.isBlank(line)) continue;
    const prefix = lines.getPrefix(line);
    if (FENCE.test(prefix)) {
      fenceStop = findFenceStop(lines, line);
      continue;
    }
    const level = HEADING.exec(prefix)?.[1]!.length;
    let isStart: boolean;
    if (recordLevel) isStart = level === recordLevel;
    else if (separator === 'item') isStart = ITEM_MARKER.test(prefix) && !isFieldItem(lines, line, layout);
    else if (separator === 'rule' && hasStarted)
      isStart = RULE.test(lines.getPrefix(lines.trimBlankLines(0, line) - 1));
    else if (separator !== 'key') isStart = isBlockStart(lines, line, layout, !hasStarted);
    else isStart = parseAllFields(lines, line)[0]?.key === layout.leadKey;
    const isGroupStart = !isStart && level !== undefined && isGroupHeading(lines, line, level, layout, recordLevel);
    if (!isStart && !isGroupStart) continue;
    hasStarted ||= isStart;
    if (line > segment.first) yield { ...segment, stop: line };
    segment = { first: line, isCandidate: isStart };
  }
  yield { ...segment, stop: lines.count };
}

/** Whether the list item at `line` is a field of the record above it. */
function isFieldItem(lines: Lines, line: number, { coreKeys, leadKey }: RecordLayout): boolean {
  const key = parseAllFields(lines, line)[0]?.key ?? '';
  return coreKeys.has(key) && key !== leadKey;
}

/** Without headings as separators, a heading is part of a body unless a record follows it directly. */
function isGroupHeading(
  lines: Lines,
  line: number,
  level: number,
  layout: RecordLayout,
  recordLevel?: number,
): boolean {
  if (recordLevel) return level < recordLevel;
  return layout.separator === 'item' || isBlockStart(lines, lines.skipBlankLines(line + 1), layout);
}

/** An unclosed fence, as in a truncated body, covers only its own line. */
function findFenceStop(lines: Lines, first: number): number {
  for (let line = first + 1; line < Math.min(lines.count, first + MAX_FENCE_LINE_COUNT); line++) {
    if (FENCE.test(lines.getPrefix(line))) return /^[\s`~]+$/.test(lines.getPrefix(line)) ? line + 1 : first + 1;
  }
  return first + 1;
}

/** Returns the layout that divides `sample` into the most regular records, or undefined if it is not records. */
export function inferRecordLayout(sample: string): RecordLayout | undefined {
  const lines = new Lines(sample);
  const fieldsByLine = Array.from({ length: lines.count }, (_, line) => parseAllFields(lines, line));
  const fieldsByKey = Map.groupBy(fieldsByLine.flat(), ({ key }) => key);
  const counts = [...fieldsByKey.values()].map(({ length }) => length).toSorted((a, b) => b - a);
  // The most frequent key may occur several times in each record.
  const recordCount = counts[1] ?? 0;
  if (recordCount < MIN_RECORD_COUNT) return undefined;
  const filterKeys = (minCount: number): Set<string> =>
    new Set(fieldsByKey.keys().filter((key) => fieldsByKey.get(key)!.length >= minCount));
  const coreKeys = filterKeys(recordCount * MIN_CORE_KEY_RATIO);
  // Every value of a dialogue is a sentence, whereas a record has an id, a name, a date or a number.
  const isDataValue = (text: string): boolean =>
    text !== '' && !SENTENCE.test(text) && (coreKeys.size > 2 || !LOWER_CASE_WORDS.test(text));
  const isDataKey = (key: string): boolean => {
    const fields = fieldsByKey.get(key)!;
    return fields.filter(({ text }) => isDataValue(text)).length >= fields.length * MIN_DATA_VALUE_RATIO;
  };
  if (!coreKeys.values().some(isDataKey)) return undefined;

  const repeatedKeys = filterKeys(Math.max(2, recordCount * MIN_REPEATED_KEY_RATIO));
  const titleCount = fieldsByLine.filter(
    ([field], line) => field && repeatedKeys.has(field.key) && canBeTitle(lines, line - 1, repeatedKeys),
  ).length;
  const keys = {
    leadKey: findLeadKey(fieldsByLine, coreKeys),
    hasTitles: titleCount * 2 > recordCount,
    coreKeys,
    repeatedKeys,
  };
  const headingLevels = new Set(sample.match(/^#{1,6}(?= )/gm)?.map(({ length }) => length));
  const separators: Separator[] = [
    ...[...headingLevels].toSorted((a, b) => b - a).map((level) => `heading ${level}` as const),
    ...(['item', 'rule', 'blank'] as const),
    // Two speakers also take turns.
    ...(coreKeys.size > 2 ? (['key'] as const) : []),
  ];
  return separators
    .map((separator) => ({ ...keys, separator }))
    .find((layout) => isRegularLayout(lines, fieldsByLine, layout, recordCount));
}

/** Returns the core key that most often comes first in consecutive field lines. A preamble may start with another. */
function findLeadKey(fieldsByLine: Field[][], coreKeys: Set<string>): string {
  const counts = new Map<string, number>();
  let isCounted = false;
  for (const fields of fieldsByLine) {
    const key = fields.find((field) => coreKeys.has(field.key))?.key;
    if (key !== undefined && !isCounted) counts.set(key, (counts.get(key) ?? 0) + 1);
    isCounted = fields.length > 0 && (isCounted || key !== undefined);
  }
  return [...counts].toSorted((a, b) => b[1] - a[1])[0]![0];
}

function isRegularLayout(lines: Lines, fieldsByLine: Field[][], layout: RecordLayout, expectedCount: number): boolean {
  const { coreKeys, leadKey, separator } = layout;
  const segments = [...splitSegments(lines, layout)];
  const candidates = segments.filter(({ isCandidate }) => isCandidate);
  const records = candidates.filter(({ first, stop }) => {
    const keys = fieldsByLine
      .slice(first, stop)
      .flatMap((fields) => fields.map(({ key }) => key).filter((key) => coreKeys.has(key)));
    const distinctCount = new Set(keys).size;
    // In a dialogue, speakers repeat and their order varies.
    const hasRegularKeys = separator === 'key' ? keys.join() === [...coreKeys].join() : keys.length < 2 * distinctCount;
    return keys[0] === leadKey && distinctCount > Math.max(1, coreKeys.size / 2) && hasRegularKeys;
  });
  if (records.length < Math.max(MIN_RECORD_COUNT, MIN_REGULAR_RATIO * Math.max(candidates.length, expectedCount)))
    return false;
  const hasFence = ({ first, stop }: Segment): boolean => /^ *```/m.test(lines.getRangeText(first, stop));
  const isManual =
    segments.some((segment) => !segment.isCandidate && hasFence(segment)) ||
    records.filter(hasFence).length > records.length * MAX_FENCED_RECORD_RATIO;
  const contentLines = fieldsByLine
    .keys()
    .filter((line) => !lines.isBlank(line) && !RULE.test(lines.getPrefix(line)))
    .toArray();
  const titleCount = records.filter(({ first }) => fieldsByLine[first]!.length === 0).length;
  const fieldLineRatio =
    (contentLines.filter((line) => fieldsByLine[line]!.length > 0).length + titleCount) / contentLines.length;
  return !isManual && fieldLineRatio >= MIN_FIELD_LINE_RATIO[coreKeys.size > 2 ? 'manyKeys' : 'fewKeys'];
}
