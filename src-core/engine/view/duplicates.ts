// Summarizes the log entries that differ from a displayed entry only in their numbers and timestamps.
import { formatCount } from '../../common/text.ts';
import { getNodeText, type Document } from '../../formats/document.ts';
import { getLineNumber } from '../schema/lines.ts';
import { isTimestampToken, splitEntry } from '../schema/log-templates.ts';
import { formatList, truncateLine } from './quote.ts';
import { EXCERPT } from './weights.ts';

const MAX_COMPARED_ENTRY_COUNT = 3000;
const MAX_COMPARED_LENGTH = 2000;
const MIN_DETAILED_LENGTH = 500;
const DETAILED_VALUE_COUNT = 8;
const BRIEF_VALUE_COUNT = 2;
const MAX_PARAMETER_COUNT = 3;
const MAX_PARAMETER_LENGTH = 40;
const MAX_VALUE_LENGTH = 60;
const MAX_TIMESTAMP_LENGTH = 80;

export class DuplicateGroup {
  /** The duplicates, without the displayed entry. Never empty. */
  readonly nodes: number[];
  private readonly document: Document;
  private readonly displayedNode: number;
  private alternativeValues: Set<string>[] | undefined;

  constructor(document: Document, displayedNode: number, nodes: number[]) {
    this.document = document;
    this.displayedNode = displayedNode;
    this.nodes = nodes;
  }

  /** A larger `targetLength` lists more of the differing values, and 0 lists none. */
  formatSummary(targetLength: number): string {
    const { document, nodes } = this;
    const tokens = this.tokenizeEntry(this.displayedNode);
    const timeIndex = tokens.findIndex((token) => /\d:\d\d/.test(token));
    const lastTimestamp = this.tokenizeEntry(nodes.at(-1)!)
      .filter(
        (token, index) => index % 2 === 1 && index <= timeIndex && (isTimestampToken(token) || /^\d+$/.test(token)),
      )
      .join(' ');
    const isTimestampPart = (index: number): boolean =>
      isTimestampToken(tokens[index]!) || (timeIndex >= 0 && index <= timeIndex + 2 && /^\d+$/.test(tokens[index]!));
    const maxValueCount = targetLength >= MIN_DETAILED_LENGTH ? DETAILED_VALUE_COUNT : BRIEF_VALUE_COUNT;
    const isCompared = targetLength > 0 && nodes.length <= MAX_COMPARED_ENTRY_COUNT;
    const alternatives = isCompared ? (this.alternativeValues ??= this.collectAlternativeValues(tokens)) : [];
    const parameters = alternatives.flatMap((values, index) => {
      const token = tokens[index]!;
      // An identifier, such as a process id, differs in most entries and is not informative.
      const isIdentifier =
        values.size > maxValueCount &&
        (tokens[index - 1] === '[' || values.size > nodes.length * EXCERPT.maxDistinctRatio);
      if (values.size === 0 || token.length > MAX_PARAMETER_LENGTH || isTimestampPart(index) || isIdentifier) return [];
      const truncatedValues = [...values].map((value) => truncateLine(value, MAX_VALUE_LENGTH));
      return [`for ${truncateLine(token, MAX_VALUE_LENGTH)} also ${formatList(truncatedValues, maxValueCount)}`];
    });
    const lastLine = getLineNumber(document.source, document.sourceStart[nodes.at(-1)!]!);
    const timeSuffix = lastTimestamp && ` (${truncateLine(lastTimestamp, MAX_TIMESTAMP_LENGTH)})`;
    return [
      `${formatCount(nodes.length)} more like it, up to line ${lastLine}${timeSuffix}`,
      ...parameters.slice(0, MAX_PARAMETER_COUNT),
    ].join('; ');
  }

  /** Returns separators at even indexes and tokens at odd indexes. */
  private tokenizeEntry(node: number): string[] {
    const text = getNodeText(this.document, node);
    const tokens = splitEntry(text.slice(0, MAX_COMPARED_LENGTH));
    // The last token of a longer entry may be truncated.
    return text.length > MAX_COMPARED_LENGTH ? tokens.slice(0, -2) : tokens;
  }

  /** Returns, for each index of `tokens`, the different values that the duplicates have at that index. */
  private collectAlternativeValues(tokens: string[]): Set<string>[] {
    const values = tokens.map(() => new Set<string>());
    for (const node of this.nodes) {
      const otherTokens = this.tokenizeEntry(node);
      for (let index = 1; index < tokens.length; index += 2)
        if (otherTokens[index] && otherTokens[index] !== tokens[index]) values[index]!.add(otherTokens[index]!);
    }
    return values;
  }
}
