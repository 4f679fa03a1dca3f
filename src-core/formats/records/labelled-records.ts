// Records written as `Key: value` lines, under headings or list items, or between blank lines or rules.
import { detectCode } from '../code/detect.ts';
import { isLikelyYaml } from '../data/yaml.ts';
import { Kind } from '../document.ts';
import { Lines } from '../lines.ts';
import type { ParserContext } from '../parser-context.ts';
import { detectMarkdown } from '../prose/detect.ts';
import { parseProse } from '../prose/prose.ts';
import { createCell } from '../tables/records.ts';
import { HEAD_LENGTH, type TextSample } from '../text-sample.ts';
import { addRecord, type Field, parseFieldLine } from './fields.ts';
import {
  HEADING,
  inferRecordLayout,
  ITEM_MARKER,
  type RecordLayout,
  RULE,
  type Segment,
  splitSegments,
} from './record-layout.ts';

/** The value of such a key continues on the lines after it. */
const MULTI_LINE_KEY = /body|description|content|text|message|notes?$|summary|snippet|comment|abstract|details/i;
const BOLD_TITLE = /^\*\*([^*]+)\*\*:?$/;
const BOLD_KEY_START = /^[-*+ ]*\*\*/;
const PAGINATION_WORD = /cursor|next.?page|page.?token|offset|has.?more|\bpage \d+ of|\bshowing \d/i;
const MAX_FOOTER_LINE_COUNT = 3;
const MIN_RECORD_TEXT_RATIO = 0.5;
/** Records outrank Markdown and CSV, which they may resemble, but not YAML or code. */
const EVIDENCE = { markdown: 1, plain: 0.9, yaml: 0.8, code: 0.4 };

export function detectLabelledRecords(sample: TextSample): number {
  if (!inferRecordLayout(sample.head)) return 0;
  if (detectMarkdown(sample) > 0) return EVIDENCE.markdown;
  if (isLikelyYaml(sample.text)) return EVIDENCE.yaml;
  return detectCode(sample) > 0 ? EVIDENCE.code : EVIDENCE.plain;
}

/** Adds the records as one Array. Text before the first record precedes it, and any other text follows it. */
export function parseLabelledRecords(context: ParserContext): string | undefined {
  const { builder, text } = context;
  const layout = inferRecordLayout(text.slice(0, HEAD_LENGTH));
  if (!layout) return undefined;
  const lines = new Lines(text);
  const segments = [...splitSegments(lines, layout)];
  const groupKey = findUnusedKey(layout, ['section', 'heading']);
  const hasGroups = segments.filter((segment) => findGroupHeading(lines, segment)).length > 1;
  const proseSegments: Segment[] = [];
  let group: Field | undefined;
  let recordLength = 0;
  let hasTrailingText = false;
  for (const segment of segments) {
    const isFooterStart = (line: number): boolean =>
      segment === segments.at(-1) && (!hasTrailingText || isPagination(lines, line, segment.stop));
    const record = segment.isCandidate ? readRecord(lines, segment, layout, isFooterStart) : undefined;
    if (!record) {
      const heading = hasGroups ? findGroupHeading(lines, segment) : undefined;
      if (heading) group = { ...heading, key: groupKey };
      if (recordLength === 0) addProse(context, lines, segment);
      else proseSegments.push(segment);
      continue;
    }
    const [start, end] = [lines.getStart(segment.first), lines.getEnd(record.stop - 1)];
    if (recordLength === 0) builder.open(Kind.Array, '', start);
    // The group's heading is outside the record's span, so its field has an empty span.
    addRecord(builder, group ? [...record.fields, { ...group, start: end, end }] : record.fields, start, end);
    recordLength += end - start;
    hasTrailingText ||= record.hasTrailingText;
    if (lines.skipBlankLines(record.stop) < segment.stop) proseSegments.push({ ...segment, first: record.stop });
  }
  if (recordLength <= text.length * MIN_RECORD_TEXT_RATIO) return undefined;
  builder.close(text.length);
  for (const segment of proseSegments) addProse(context, lines, segment);
  return 'text records';
}

function addProse(context: ParserContext, lines: Lines, { first, stop }: Segment): void {
  const text = lines.getRangeText(first, stop);
  if (RULE.test(text.trim())) return;
  context.builder.withOffsetMapping(
    (offset) => lines.getStart(first) + offset,
    () => parseProse({ ...context, text }),
  );
}

function findUnusedKey({ repeatedKeys }: RecordLayout, names: string[]): string {
  const usedNames = new Set(repeatedKeys.values().map((key) => key.toLowerCase()));
  return names.find((name) => !usedNames.has(name)) ?? `#${names[0]}`;
}

function findGroupHeading(lines: Lines, { first, isCandidate }: Segment): Field | undefined {
  return !isCandidate && HEADING.test(lines.getPrefix(first)) ? readTitle(lines, first, '') : undefined;
}

function readTitle(lines: Lines, line: number, key: string): Field {
  const prefix = lines.getPrefix(line);
  const markerLength = (HEADING.exec(prefix) ?? ITEM_MARKER.exec(prefix))?.[0].length ?? 0;
  const cell = createCell(lines.text, lines.getStart(line) + markerLength, lines.getEnd(line));
  return { ...cell, key, text: BOLD_TITLE.exec(cell.text)?.[1] ?? cell.text };
}

interface ParsedRecord {
  fields: Field[];
  /** The line after the record. */
  stop: number;
  /** Whether text follows the last field. If no record has any, such text after the last record is a footer. */
  hasTrailingText: boolean;
}

/** Returns undefined if `segment` has no core key. */
function readRecord(
  lines: Lines,
  segment: Segment,
  layout: RecordLayout,
  isFooterStart: (line: number) => boolean,
): ParsedRecord | undefined {
  const { coreKeys, repeatedKeys } = layout;
  const fields: Field[] = [];
  const seenKeys = new Set<string>();
  let stop = lines.trimBlankLines(segment.first, segment.stop);
  while (stop > segment.first && RULE.test(lines.getPrefix(stop - 1)))
    stop = lines.trimBlankLines(segment.first, stop - 1);
  let body: Field | undefined;
  /** The last field, and the indentation of its line. */
  let current: { field: Field; indent: number; isMultiLine: boolean } | undefined;
  let isInText = false;

  for (let line = segment.first; line < stop; line++) {
    if (lines.isBlank(line)) continue;
    const indent = lines.getIndent(line);
    const followsBlank = lines.isBlank(line - 1);
    const lineFields = parseFieldLine(lines, line, (key) => repeatedKeys.has(key));
    const key = lineFields[0]?.key;
    const isIndented = current !== undefined && indent > current.indent && !coreKeys.has(key ?? '');
    // Within a body, a line such as "Note: …" is text. So is the header of a quoted message.
    const isExpectedKey =
      key !== undefined &&
      (repeatedKeys.has(key) || (!isInText && line > segment.first && BOLD_KEY_START.test(lines.getPrefix(line)))) &&
      !seenKeys.has(key);
    const continuesFields = current !== undefined && !isInText && !followsBlank;
    if (key !== undefined && !isIndented && (isExpectedKey || continuesFields)) {
      for (const field of lineFields) seenKeys.add(field.key);
      fields.push(...lineFields);
      const field = lineFields.at(-1)!;
      current = { field, indent, isMultiLine: field.text === '' || MULTI_LINE_KEY.test(field.key) };
      isInText = false;
    } else if (line === segment.first) fields.push(readTitle(lines, line, findUnusedKey(layout, ['title', 'name'])));
    else if (current && followsBlank && indent === 0 && isFooterStart(line)) {
      stop = lines.trimBlankLines(segment.first, line);
    } else {
      const cell = createCell(lines.text, lines.getStart(line), lines.getEnd(line));
      isInText = !isIndented;
      const target =
        current && (isIndented || current.isMultiLine)
          ? current.field
          : (body ??= fields[fields.push({ ...cell, text: '', key: findUnusedKey(layout, ['body', 'text']) }) - 1]!);
      if (target.text === '') Object.assign(target, cell);
      else
        Object.assign(target, {
          text: `${target.text}${followsBlank ? '\n\n' : '\n'}${lines.getText(line)}`,
          end: cell.end,
        });
    }
  }
  return seenKeys.values().some((key) => coreKeys.has(key)) ? { fields, stop, hasTrailingText: isInText } : undefined;
}

/** Whether the lines in [`first`, `stop`) describe the list, as a cursor or a count does, and not its last record. */
function isPagination(lines: Lines, first: number, stop: number): boolean {
  return stop - first <= MAX_FOOTER_LINE_COUNT && PAGINATION_WORD.test(lines.getRangeText(first, stop));
}
