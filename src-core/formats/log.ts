import { Kind } from './document.ts';
import { Lines, computeMatchRatio } from './lines.ts';
import type { ParserContext } from './parser-context.ts';
import { type TextSample, toEvidence } from './text-sample.ts';
import { addVerbatim, MAX_LENGTH } from './verbatim.ts';

const TIME = String.raw`\d\d:\d\d:\d\d|\d{4}[-/.]\d\d[-/.]\d\d[ T-]\d\d|\d{6} \d{6} |\b1\d{9}(?:\d{3}|\.\d+)?\b|^\[ *\d+\.\d{3,}\]`;
const LEVEL = String.raw`\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|FATAL|CRITICAL)\b|\blevel=\w|^\[(?:debug|info|warn|warning|error)\]`;
const LOG_PREFIX = new RegExp(`${TIME}|${LEVEL}`);
const LOG_PREFIX_LENGTH = 80;
const TRANSCRIPT_LINE = /^\W?[\d:.,]{5,12}\W? (?:--> |[\p{L} .'-]{2,30}: \p{L}.* .* )/u;
// CI services prefix every line with a timestamp, including the lines of a stack trace.
const CI_TIMESTAMP = /\d{4}-\d\d-\d\dT[\d:.]{8,18}Z /y;
const INDENTED = /^\s+\S/;
const STACK_FRAME =
  /^(?:\s+(?:at |File "|from \S+:\d|\.\.\. \d+ |Suppressed: |#?\d+:? +\S+[:( ]\S*$|\/\S+:\d)|Caused by: )/;
const EXCEPTION = /^(?:[\w$]+\.)*[\w$]*(?:Error|Exception|Throwable|Interrupt|Exit)\b/;
const COMMAND_OUTPUT =
  /^\s*(?:[$+>] \S|\[[^\]]{1,40}\](?![(:[])|#\d+ |##\[|npm |make(?:\[\d+\])?: |(?:warning|error|note|fatal|debug|info)\b[:[]|[✓✔✗✕×] |(?:ok|not ok|PASS|FAIL|PASSED|FAILED|Step)\b|(?:===|---) [A-Z]{3,}|[A-Z][a-z]+ing:? +\S*[\d/_.-]\S|\S+:\d+:|at \S+ ?\()|\b(?:PASSED|FAILED|SKIPPED)\b|\d%|\d ?[kKMG]i?B\b|\.\.\. ?\w{0,9}$/;
/** Markup identifies a manual, whose examples and synopses resemble command output. */
const MARKUP = /^\s*# \S.*\n[^]*\n\n#{1,6} \w|\n\n\.\. [\w-]+::/;
/** A longer run of indented lines is a list, such as packages to install, and each line is a separate entry. */
const MAX_DETAIL_LINES = 12;
const MIN_PREFIXED_RATIO = 0.5;
const MIN_COMMAND_OUTPUT_RATIO = 0.25;
const MAX_TRANSCRIPT_RATIO = 0.3;

function hasLogPrefix(line: string): boolean {
  return LOG_PREFIX.test(line.slice(0, LOG_PREFIX_LENGTH));
}

function computePrefixedRatio(sample: string[]): number {
  const topLevelLines = sample.filter((line) => /^\S/.test(line) && !STACK_FRAME.test(line) && !EXCEPTION.test(line));
  return topLevelLines.filter(hasLogPrefix).length / Math.max(2, topLevelLines.length);
}

const isTranscript = (sample: string[]): boolean => computeMatchRatio(sample, TRANSCRIPT_LINE) > MAX_TRANSCRIPT_RATIO;

/** Detects a log in which most lines have a timestamp or a level. */
export function detectPrefixedLog({ lines }: TextSample): number {
  const ratio = computePrefixedRatio(lines);
  return ratio > MIN_PREFIXED_RATIO && !isTranscript(lines) ? toEvidence(ratio) : 0;
}

/** Detects the output of builds, test runs and other commands. A `.log` file of no other format is such output. */
export function detectCommandOutput({ head, lines, extension }: TextSample): number {
  if (extension !== 'log' && MARKUP.test(head.slice(0, 8000))) return 0;
  const ratio = extension === 'log' ? 1 : computeMatchRatio(lines, COMMAND_OUTPUT) + computePrefixedRatio(lines);
  return ratio > MIN_COMMAND_OUTPUT_RATIO && !isTranscript(lines) ? toEvidence(ratio) : 0;
}

export const parsePrefixedLog = (context: ParserContext): string => addEntries(context, true);

export const parseCommandOutput = (context: ParserContext): string => addEntries(context, false);

function addEntries({ builder, text }: ParserContext, hasLogPrefixes: boolean): string {
  const lines = new Lines(text);
  /** Returns 0 when `line` starts with no such timestamp. */
  const measureCiTimestamp = (line: number): number => {
    const start = (CI_TIMESTAMP.lastIndex = lines.getStart(line));
    return CI_TIMESTAMP.test(text) ? CI_TIMESTAMP.lastIndex - start : 0;
  };
  const hasCiTimestamps = measureCiTimestamp(0) > 0 && measureCiTimestamp(lines.count >> 1) > 0;
  const getMessage = (line: number): string => lines.getPrefix(line, hasCiTimestamps ? measureCiTimestamp(line) : 0);
  const isIndented = (line: number, message = getMessage(line)): boolean =>
    hasCiTimestamps ? INDENTED.test(message) : lines.getIndent(line) > 0;

  // Each line of an indented list is tested for up to `MAX_DETAIL_LINES` entries before it.
  const prefixSigns = new Int8Array(lines.count);
  const hasPrefixedMessage = (line: number): boolean =>
    (prefixSigns[line] ||= hasLogPrefix(getMessage(line)) ? 1 : -1) > 0;

  function findEntryStop(first: number): number {
    const limit = lines.getStart(first) + MAX_LENGTH[Kind.Entry];
    let isTrace = false;
    let listStart = first + 1;
    let stop = first + 1;
    for (; stop < lines.count && lines.getEnd(stop) <= limit && !lines.isBlank(stop); stop++) {
      const line = getMessage(stop);
      if (hasLogPrefixes && !isIndented(stop, line) && hasLogPrefix(line) && !line.startsWith('Caused by')) break;
      if (STACK_FRAME.test(line) || line.startsWith('Traceback (')) isTrace = true;
      else if (isIndented(stop, line)) {
        if (isTrace) continue;
        if (isIndented(first) && hasPrefixedMessage(stop)) break;
        if (stop - listStart >= MAX_DETAIL_LINES) return listStart;
      } else if (
        (hasLogPrefixes && hasLogPrefix(lines.getPrefix(first)) && !hasLogPrefix(lines.getPrefix(stop))) ||
        EXCEPTION.test(line)
      ) {
        if (!isTrace && stop - first > MAX_DETAIL_LINES) return first + 1;
        listStart = stop + 1;
      } else break;
    }
    return stop === first + 1 || isTrace || !isIndented(first) ? stop : first + 1;
  }

  for (let line = lines.skipBlankLines(0); line < lines.count;) {
    const stop = findEntryStop(line);
    addVerbatim(builder, Kind.Entry, text, lines.getStart(line), lines.getEnd(stop - 1));
    line = lines.skipBlankLines(stop);
  }
  return 'log';
}
