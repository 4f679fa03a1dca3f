// Computes the token counts of each kind of call. docs/savings.md states the same rules for users.
import type { ClientProfile } from '../api/client-profiles.ts';
import type { CallReport, ServerReport } from '../api/engine-service.ts';
import { estimateTokens } from '../engine/values/tokens.ts';
import type { LoggedCall } from '../store/history-calls.ts';
import type { MeasuredReport } from '../store/history-servers.ts';
import type { FilterJobResult } from './result-filter.ts';

const CHARACTERS_PER_TOKEN = 4;

type TokenCounts = Pick<LoggedCall, 'tokensIn' | 'tokensOut' | 'tokensSaved'>;

export const estimateBlockTokens = (blocks: string[]): number => estimateTokens(blocks.join('\n'));

/** For text that Winnow generated, which counts against the savings. */
export function computeOverheadCounts(tokens: number): TokenCounts {
  return { tokensIn: 0, tokensOut: tokens, tokensSaved: -tokens || 0 };
}

const computePassThroughCounts = (tokens: number): TokenCounts => ({
  tokensIn: tokens,
  tokensOut: tokens,
  tokensSaved: 0,
});

/** For a call of which only the length is known. */
export function computeReportedCounts({
  decision,
  characters,
  appendedCharacters = 0,
}: Pick<CallReport, 'decision' | 'characters' | 'appendedCharacters'>): TokenCounts {
  const tokens = Math.ceil(characters / CHARACTERS_PER_TOKEN);
  if (decision !== 'whole') return computeOverheadCounts(tokens);
  const { tokensOut, tokensSaved } = computeOverheadCounts(Math.ceil(appendedCharacters / CHARACTERS_PER_TOKEN));
  return { tokensIn: tokens, tokensOut: tokens + tokensOut, tokensSaved };
}

/** Subtracts what the model wrote only for Winnow: the `intent`, which for a follow-up read includes its SQL and options. */
export function chargeIntent(call: LoggedCall): LoggedCall {
  if (call.intent === undefined) return call;
  return { ...call, tokensSaved: call.tokensSaved - estimateTokens(`"intent":${JSON.stringify(call.intent)}`) };
}

export function measureDefinitions(report: ServerReport): MeasuredReport {
  const tools = report.tools?.map(({ originalDefinition, listedDefinition, ...tool }) => {
    const originalTokens = estimateTokens(originalDefinition);
    const isUnchanged = listedDefinition === originalDefinition;
    return { ...tool, originalTokens, listedTokens: isUnchanged ? originalTokens : estimateTokens(listedDefinition) };
  });
  return { ...report, tools };
}

export function computeFilteredCounts(
  { outcome, metadata, text }: FilterJobResult,
  client: ClientProfile,
): TokenCounts {
  const { start, end } = metadata.shownSpan;
  if (text !== undefined) metadata.tokens ??= estimateTokens(text.slice(start, end));
  const tokensIn = metadata.tokens ?? Math.ceil((end - start) / CHARACTERS_PER_TOKEN);
  if (outcome.decision === 'whole') return computePassThroughCounts(tokensIn);
  const tokensOut = outcome.tokens ?? estimateBlockTokens(outcome.blocks);
  // A page is an exact slice, and the remaining pages are charged when they are read.
  if (outcome.decision === 'page') return { tokensIn, tokensOut, tokensSaved: 0 };
  const isByteLimit = client.sizeUnit === 'bytes';
  if (isByteLimit && text !== undefined) metadata.byteCount ??= Buffer.byteLength(text.slice(start, end));
  const size = (isByteLimit ? metadata.byteCount : undefined) ?? end - start;
  // Only what this client would have shown its model can count as saved.
  const shownTokens = Math.round(tokensIn * Math.min(1, client.maxResultSize / size));
  return { tokensIn, tokensOut, tokensSaved: Math.min(shownTokens, client.maxResultTokens ?? Infinity) - tokensOut };
}
