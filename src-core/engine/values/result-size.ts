// Measures text against a client's result limit.
import type { ClientProfile } from '../../api/client-profiles.ts';
import { estimateTokens } from './tokens.ts';

/** Shrinks a retry a little further than the overflow suggests, so that one retry usually fits. */
export const RETRY_MARGIN = 0.95;

/** Returns the share of the client's limit that `text` uses. Above 1, the client truncates it. */
export function computeLimitRatio(text: string, client: ClientProfile): number {
  const { maxResultSize, maxResultTokens, sizeUnit } = client;
  const isMeasuredByLength = sizeUnit === 'characters' || text.length > maxResultSize;
  const sizeRatio = (isMeasuredByLength ? text.length : Buffer.byteLength(text)) / maxResultSize;
  if (sizeRatio > 1 || maxResultTokens === undefined) return sizeRatio;
  return Math.max(sizeRatio, estimateTokens(text) / maxResultTokens);
}

export const isWithinLimit = (text: string, client: ClientProfile): boolean => computeLimitRatio(text, client) <= 1;

/** Calls `render` with `budget`, and again with a lower one until the client would show its text whole. */
export function renderWithinLimit<Rendered extends { text: string }>(
  client: ClientProfile,
  budget: number,
  render: (budget: number) => Rendered,
): Rendered {
  for (;;) {
    const rendered = render(budget);
    const limitRatio = computeLimitRatio(rendered.text, client);
    if (limitRatio <= 1 || budget <= 1) return rendered;
    budget = Math.floor((RETRY_MARGIN * Math.min(budget, estimateTokens(rendered.text))) / limitRatio);
  }
}
