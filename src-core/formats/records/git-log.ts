// The output of `git log` without patches, as one record for each commit.
import type { DocumentBuilder } from '../builder.ts';
import { Kind } from '../document.ts';
import { computeMatchRatio, Lines } from '../lines.ts';
import type { ParserContext } from '../parser-context.ts';
import { type Cell, createCell } from '../tables/records.ts';
import type { TextSample } from '../text-sample.ts';
import { addLines } from '../verbatim.ts';
import { addRecord, type Field } from './fields.ts';

/** The columns that `--graph` draws to the left of a commit. */
const GRAPH = String.raw`(?:[*|\\/_][*|\\/_ .-]{0,80} )?`;
const COMMIT_LINE = new RegExp(
  String.raw`^${GRAPH}(?<label>[Cc]ommit):? '?(?<commit>[\da-f]{7,64})'?(?: \((?<refs>.*)\))?$`,
  'd',
);
const LOG_START = new RegExp(String.raw`^${GRAPH}[Cc]ommit:? '?[\da-f]{7,64}\b.*\n[|\\/ ]*(?:Author|Merge): `, 'm');
const ONE_LINE_COMMIT = new RegExp(
  String.raw`^${GRAPH}(?<commit>[\da-f]{7,12}|[\da-f]{40}) (?:\((?<refs>(?:HEAD|tag: |[\w.-]+/)[^()]*)\) )?(?<Message>\S.*)$`,
  'd',
);
const GRAPH_ONLY_LINE = /^[|\\/_ ]*$/;
const HEADER_LINE = /^([A-Z][A-Za-z]{2,12}): */;
const PERSON = /^(?:<git\.Actor ")?(?<name>[^<]*?) ?<(?<email>[^<>]*)>(?:">)?$/d;
const CHANGE_SUMMARY =
  /^ (?<files_changed>\d+) files? changed(?:, (?<insertions>\d+) insertions?\(\+\))?(?:, (?<deletions>\d+) deletions?\(-\))?$/d;
const PATCH_START = /^(?:diff --git |@@ -\d)/m;
const MAX_PREAMBLE_LENGTH = 500;
const MAX_PERSON_LENGTH = 300;
const MESSAGE_INDENT = '    ';
const MIN_ONE_LINE_RATIO = 0.9;
const MIN_ONE_LINE_COUNT = 3;

/** Parses the multi-line formats: `short`, `medium`, `full`, `fuller`, and those with a `Message:` header. */
export function parseGitLog({ builder, text }: ParserContext): string | undefined {
  const logStart = LOG_START.exec(text.slice(0, 2 * MAX_PREAMBLE_LENGTH))?.index ?? Infinity;
  if (logStart > MAX_PREAMBLE_LENGTH || /^(?:```|#+ )/m.test(text.slice(0, logStart)) || PATCH_START.test(text))
    return undefined;
  const lines = new Lines(text);
  const commitLines: number[] = [];
  for (let line = 0; line < lines.count; line++) {
    const prefix = lines.getPrefix(line);
    if (
      prefix.includes('ommit') &&
      LOG_START.test(`${prefix}\n${lines.getPrefix(line + 1)}`) &&
      COMMIT_LINE.test(lines.getText(line))
    )
      commitLines.push(line);
  }
  if (commitLines.length < 2) return undefined;
  addLines(builder, Kind.Passage, lines, 0, commitLines[0]!);
  builder.open(Kind.Array, '', lines.getStart(commitLines[0]!));
  commitLines.forEach((first, index) => addCommit(builder, lines, first, commitLines[index + 1] ?? lines.count));
  builder.close(text.length);
  return 'git log';
}

/** Returns a field for each named group that took part in `match`, whose input starts at `offset`. */
function getGroupFields(match: RegExpExecArray, offset: number): Field[] {
  return Object.entries(match.indices!.groups!).flatMap(([key, span]) =>
    span ? { key, text: match.groups![key]!, start: offset + span[0], end: offset + span[1] } : [],
  );
}

function joinCells(key: string, cells: Cell[]): Field[] {
  const nonBlankCells = cells.filter(({ text }) => text !== '');
  if (nonBlankCells.length === 0) return [];
  const text = cells
    .map((cell) => cell.text)
    .join('\n')
    .trim();
  return [{ key, text, start: nonBlankCells[0]!.start, end: nonBlankCells.at(-1)!.end }];
}

function addCommit(builder: DocumentBuilder, lines: Lines, first: number, stop: number): void {
  const match = COMMIT_LINE.exec(lines.getText(first))!;
  const [label, hash, ...refs] = getGroupFields(match, lines.getStart(first));
  const fields: Field[] = [{ ...hash!, key: label!.text }, ...refs];
  const graphWidth = label!.start - lines.getStart(first);
  const message: Cell[] = [];
  const files: Cell[] = [];
  const counts: Field[] = [];
  let section: 'headers' | 'indented message' | 'labelled message' = 'headers';
  for (let line = first + 1; line < stop; line++) {
    const lineText = lines.getText(line);
    const start =
      lines.getStart(line) +
      (GRAPH_ONLY_LINE.test(lineText.slice(0, graphWidth)) ? Math.min(graphWidth, lineText.length) : 0);
    const content = lines.text.slice(start, lines.getEnd(line));
    const header: RegExpExecArray | null = section === 'headers' ? HEADER_LINE.exec(content) : null;
    const cell = createCell(lines.text, start + (header?.[0].length ?? 0), lines.getEnd(line));
    if (header && header[1] !== 'Message') {
      // SQL ignores case, so a `Commit` header would collide with the hash.
      fields.push(...splitHeader(header[1] === 'Commit' ? 'Committer' : header[1]!, cell));
      continue;
    }
    if (section === 'headers') section = header ? 'labelled message' : 'indented message';
    const summary = CHANGE_SUMMARY.exec(content);
    if (summary) counts.push(...getGroupFields(summary, start));
    else if (section === 'labelled message' || cell.text === '' || content.startsWith(MESSAGE_INDENT))
      message.push(cell);
    else if (graphWidth === 0 || !GRAPH_ONLY_LINE.test(content)) files.push(cell);
  }
  fields.push(...joinCells('Message', message), ...joinCells('files', files), ...counts);
  addRecord(builder, fields, lines.getStart(first), lines.getEnd(lines.trimBlankLines(first, stop) - 1));
}

/** Separates a person's name from the address, so that commits group by either. */
function splitHeader(key: string, cell: Cell): Field[] {
  const person = cell.text.length <= MAX_PERSON_LENGTH && PERSON.exec(cell.text);
  if (!person) return [{ ...cell, key }];
  const [name, email] = getGroupFields(person, cell.start);
  return [
    { ...name!, key },
    { ...email!, key: `${key}Email` },
  ];
}

/** Decimal ids and timestamps are also hexadecimal, and aligned columns and `git blame` also start with a hash. */
export function detectOneLineGitLog({ lines }: TextSample): number {
  const sample = lines.filter((line) => !GRAPH_ONLY_LINE.test(line));
  const ratio = computeMatchRatio(sample, ONE_LINE_COMMIT);
  const isLog =
    sample.length >= MIN_ONE_LINE_COUNT &&
    ratio >= MIN_ONE_LINE_RATIO &&
    computeMatchRatio(sample, /^\W*\d*[a-f]/) > 0.5 &&
    computeMatchRatio(sample, / {2}\S.* {2}|\d\d:\d\d:\d\d/) < 0.5;
  return isLog ? ratio : 0;
}

/** Parses `git log --oneline`. Other lines follow the records as text. */
export function parseOneLineGitLog({ builder, text }: ParserContext): string {
  const lines = new Lines(text);
  const otherLines: number[] = [];
  builder.open(Kind.Array, '', 0);
  for (let line = 0; line < lines.count; line++) {
    const match = ONE_LINE_COMMIT.exec(lines.getText(line));
    if (match)
      addRecord(builder, getGroupFields(match, lines.getStart(line)), lines.getStart(line), lines.getEnd(line));
    else if (!GRAPH_ONLY_LINE.test(lines.getText(line))) otherLines.push(line);
  }
  builder.close(text.length);
  for (const line of otherLines) addLines(builder, Kind.Passage, lines, line, line + 1);
  return 'git log';
}
