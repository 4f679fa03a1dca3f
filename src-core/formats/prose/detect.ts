import { hasHashComments, stripDocstrings, stripFencedCode } from '../code/detect.ts';
import { computeRuledRowRatio } from '../tables/ruled.ts';
import type { TextSample } from '../text-sample.ts';

const FRONT_MATTER = /^(---|\+\+\+)\n[^]{0,6000}?\n\1\n/;
const LEADING_FENCE = /^(?:.*\n){0,5}```/;
const MARKUP_LINE = /^(?: {0,8}```|\|.*\|$|[-*] (?:\*\*|\[|`))/m;
/** A comment in code seldom has two hashes and a blank line on both sides. */
const ISOLATED_SUBHEADING = /\n\n#{2,6} \S.*(?=\n\n)/g;
const MIN_SUBHEADING_COUNT = 2;
const MIN_TABLE_ROW_RATIO = 0.5;
/** `table` is below full evidence, so that a text with only tables is column output. */
const EVIDENCE = { opening: 1, table: 0.98, subheadings: 0.7 };

/** Counts only syntax outside fenced code, so that any amount of quoted code or logs leaves the evidence unchanged. */
export function detectMarkdown(sample: TextSample): number {
  const body = sample.head.replace(FRONT_MATTER, '');
  if (LEADING_FENCE.test(stripDocstrings(sample.head))) return EVIDENCE.opening;
  const hasMarkup = MARKUP_LINE.test(body) && !hasHashComments(body);
  if (hasMarkup && /^\s*#{1,6} \S/.test(body)) return EVIDENCE.opening;
  if (computeRuledRowRatio(sample) > MIN_TABLE_ROW_RATIO) return EVIDENCE.table;
  if (!hasMarkup) return 0;
  const subheadingCount = stripDocstrings(stripFencedCode(body)).match(ISOLATED_SUBHEADING)?.length ?? 0;
  return subheadingCount >= MIN_SUBHEADING_COUNT ? EVIDENCE.subheadings : 0;
}
