// Accumulates the summary lines and fragments of a view, and renders them within a token budget.
import type { Span } from '../../api/call.ts';
import { formatNoticeTag } from '../../api/markers.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { getTextLength } from '../schema/nodes.ts';
import type { SearchContext } from '../search/search-context.ts';
import { countTokens, isCertainlyOverTokenLimit } from '../values/tokens.ts';
import { DuplicateGroup } from './duplicates.ts';
import { NodeLocator } from './node-locator.ts';
import { renderNotice } from './notice.ts';
import { mergeFragments, type Fragment } from './fragments.ts';
import { renderExcerpt, renderFragments, renderRow } from './render.ts';
import { RowSelector } from './row-selector.ts';
import { hasEnvelope, wrapInEnvelope } from './server-warning.ts';
import type { RenderedStatement } from './statement-output.ts';
import { BUDGET_SHARE } from './weights.ts';

export interface RenderedView {
  text: string;
  /** The spans of the original that `text` quotes. */
  kept: Span[];
}

export interface MeasuredView extends RenderedView {
  tokens: number;
}

const ESTIMATED_NOTICE_TOKENS = 75;
const MAX_NOTICE_TOKENS = 150;
const TAG_TOKENS = 14;
const LOCATION_LINE_TOKENS = 7;

export class ViewBuilder {
  readonly schema: DocumentSchema;
  /** In tokens, without those of the statement. */
  budget: number;
  readonly locator: NodeLocator;
  /** An estimate. `render` enforces the budget with an exact count. */
  usedTokens = ESTIMATED_NOTICE_TOKENS;
  /** The part of `usedTokens` for a server's warning and record errors, which must not displace the answer. */
  overheadTokens: number;
  hasOutline = false;
  private readonly summaryLines: string[] = [];
  private readonly entriesByNode = new Map<number, { fragment: Fragment; tokens: number }>();
  private readonly locations = new Set<string>();
  // A node is submitted several times, at different target lengths and often with the same text.
  private readonly tokenCountCache = new Map<string, number>();
  private readonly rowSelectors = new Map<SearchContext, RowSelector>();
  private readonly duplicateGroups = new Map<number[], DuplicateGroup>();

  private readonly statement: RenderedStatement | undefined;
  private readonly statementTokens: number;

  constructor(schema: DocumentSchema, budget: number, statement?: RenderedStatement) {
    this.schema = schema;
    this.statement = statement;
    this.statementTokens = statement ? countTokens(`${statement.headline}\n${statement.body}`) + TAG_TOKENS : 0;
    this.budget = budget - this.statementTokens;
    this.locator = new NodeLocator(schema);
    const envelope = this.wrapBody('');
    this.overheadTokens = envelope ? countTokens(envelope) : 0;
    this.usedTokens += this.overheadTokens;
  }

  /** Returns the view size at which the content, without `overheadTokens`, has `share` of the budget. */
  getTokenLimit(share: number): number {
    return this.overheadTokens + share * this.budget;
  }

  limitBudget(maxTokens: number): void {
    this.budget = Math.min(this.budget, maxTokens);
  }

  getRowSelector(context: SearchContext): RowSelector {
    return this.rowSelectors.getOrInsertComputed(context, () => new RowSelector(context));
  }

  getDuplicateGroup(node: number, duplicates: number[]): DuplicateGroup {
    const { document } = this.schema;
    return this.duplicateGroups.getOrInsertComputed(duplicates, () => new DuplicateGroup(document, node, duplicates));
  }

  hasNode(node: number): boolean {
    return this.entriesByNode.has(node);
  }

  /** Adds a generated line below the notice. Returns false when the view would exceed `tokenLimit`. */
  addSummaryLine(line: string, tokenLimit = this.budget): boolean {
    if (this.summaryLines.includes(line)) return true;
    if (!this.reserveTokens(countTokens(line) + 1, tokenLimit)) return false;
    this.summaryLines.push(line);
    return true;
  }

  /** Adds a fragment or merges it into that of the same node. Returns false when the view would exceed `tokenLimit`. */
  addFragment(added: Fragment, tokenLimit = this.budget): boolean {
    const { schema, locator } = this;
    const { node } = added;
    if (this.usedTokens >= tokenLimit) return false;
    const existing = this.entriesByNode.get(node);
    const existingTokens = existing?.tokens ?? 0;
    const fragment = existing ? mergeFragments(existing.fragment, added) : added;
    if (fragment === existing?.fragment) return true;
    const isRow = fragment.kind === 'row';
    const text = isRow
      ? renderRow(locator, fragment)
      : `${fragment.annotation ?? ''} ${renderExcerpt(schema, fragment)}`;
    if (isCertainlyOverTokenLimit(text, tokenLimit - this.usedTokens + existingTokens)) return false;
    const tokens = this.getTokenCount(text) + 1;
    const location = isRow ? locator.formatRowLocation(node) : locator.getBreadcrumbs(node).slice(-2).join(' > ');
    const hasLocation = this.locations.has(location);
    // An excerpt between two others removes a location line.
    const addedLineCount = isRow
      ? Number(!hasLocation)
      : 1 - Number(this.hasNode(node - 1)) - Number(this.hasNode(node + 1));
    const locationTokens =
      (existing ? 0 : addedLineCount * LOCATION_LINE_TOKENS) + (hasLocation ? 0 : this.getTokenCount(location));
    if (!this.reserveTokens(tokens - existingTokens + locationTokens, tokenLimit)) return false;
    this.entriesByNode.set(node, { fragment, tokens });
    this.locations.add(location);
    return true;
  }

  /** Drops the most recent fragments until the view fits. `formatLastLine` receives the fragments that remain. */
  render(handle: string, formatLastLine?: (fragments: Fragment[]) => string | undefined): MeasuredView {
    const fragments = Array.from(this.entriesByNode.values(), ({ fragment }) => fragment);
    const summaryLines = [...this.summaryLines];
    const maxNoticeTokens = Math.min(MAX_NOTICE_TOKENS, this.budget * BUDGET_SHARE.notice);
    for (;;) {
      const notice = renderNotice(this.schema, handle, fragments, maxNoticeTokens);
      const text = this.joinSections(
        handle,
        notice,
        summaryLines,
        formatLastLine?.(fragments),
        renderFragments(this.locator, fragments),
      );
      const tokens = countTokens(text);
      let excessTokens = tokens - this.statementTokens - this.budget;
      if (excessTokens <= 0 || fragments.length + summaryLines.length === 0)
        return {
          text,
          tokens,
          kept: [...(this.statement?.kept ?? []), ...fragments.flatMap((fragment) => this.getSourceSpans(fragment))],
        };
      if (fragments.length === 0) summaryLines.pop();
      while (excessTokens > 0 && fragments.length > 0)
        excessTokens -= this.entriesByNode.get(fragments.pop()!.node)!.tokens;
    }
  }

  private joinSections(
    handle: string,
    notice: string,
    summaryLines: string[],
    lastLine: string | undefined,
    body: string,
  ): string {
    const joinLines = (lines: (string | undefined)[]): string => lines.filter(Boolean).join('\n');
    if (this.statement) {
      const excerpts = body || summaryLines.length > 0 ? joinLines([body && notice, ...summaryLines, lastLine]) : '';
      const content = this.wrapBody([this.statement.body, excerpts, body].filter(Boolean).join('\n\n'));
      return `${formatNoticeTag(handle)} ${this.statement.headline}\n${content}`.trimEnd().toWellFormed();
    }
    // Summary lines quote values, so they belong inside an envelope.
    const sections = hasEnvelope(this.schema)
      ? [joinLines([notice, lastLine]), this.wrapBody([joinLines(summaryLines), body].filter(Boolean).join('\n\n'))]
      : [joinLines([notice, ...summaryLines, lastLine]), body];
    return sections.join('\n\n').trimEnd().toWellFormed();
  }

  private wrapBody(body: string): string {
    return wrapInEnvelope(this.schema, body, this.budget * BUDGET_SHARE.envelope);
  }

  private getTokenCount(text: string): number {
    return this.tokenCountCache.getOrInsertComputed(text, () => countTokens(text));
  }

  private reserveTokens(tokens: number, tokenLimit: number): boolean {
    if (this.usedTokens + tokens > Math.min(tokenLimit, this.budget)) return false;
    this.usedTokens += tokens;
    return true;
  }

  private getSourceSpans(fragment: Fragment): Span[] {
    const { document } = this.schema;
    const rangesByNode =
      fragment.kind === 'row' ? [...fragment.rangesByNode] : [[fragment.node, fragment.ranges] as const];
    return rangesByNode.flatMap(([node, ranges]) => {
      const start = document.sourceStart[node]!;
      const end = document.next[node]! > node + 1 ? document.sourceStart[node + 1]! : document.sourceEnd[node]!;
      // Text offsets map to source offsets only when the source has no escapes or markup.
      const quoteLength = (end - start - getTextLength(document, node)) / 2;
      if (quoteLength !== 0 && quoteLength !== 1) return [{ start, end }];
      return ranges.map((range) => ({
        start: start + quoteLength + range.start,
        end: start + quoteLength + range.end,
      }));
    });
  }
}
