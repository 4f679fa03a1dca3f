import { useState, type ReactNode } from 'react';
import type { Totals } from '../../src-core/api/history.ts';
import { formatCompact, formatDollars, formatDuration, formatPercent, formatPrice, formatInteger } from '../format.ts';
import { PriceSetting } from '../settings/text-setting.tsx';
import { useStatus } from '../shell/status.ts';
import { Dialog } from '../ui/dialog.tsx';

export function Metrics({ totals }: { totals: Totals }): ReactNode {
  const price = useStatus().settings.pricePerMillionTokens;
  const [isEditingPrice, setIsEditingPrice] = useState(false);
  const { tokensSaved, tokensProcessed, followUpTokens, definitionTokens } = totals;

  return (
    <>
      <dl className="card metrics">
        <Metric
          label="Net tokens saved"
          value={formatCompact(tokensSaved)}
          tooltip={`${formatInteger(tokensSaved)}, after ${formatInteger(followUpTokens)} for follow-up reads and with ${formatInteger(Math.abs(definitionTokens))} ${definitionTokens < 0 ? 'saved' : 'spent'} on tool definitions`}
        >
          {formatPercent(tokensSaved / Math.max(1, tokensProcessed))} of those processed
        </Metric>
        <Metric
          label="Tokens processed"
          value={formatCompact(tokensProcessed)}
          tooltip={formatInteger(tokensProcessed)}
        >
          {formatCompact(totals.tokensSent)} reached Claude
        </Metric>
        <Metric label="Estimated value" value={formatDollars((tokensSaved * price) / 1e6)}>
          at{' '}
          <button type="button" className="link" title="Change the price" onClick={() => setIsEditingPrice(true)}>
            {formatPrice(price)} a million
          </button>
        </Metric>
        <Metric label="Cache hit rate" value={formatPercent(totals.cacheHitRate)}>
          of large results
        </Metric>
        <Metric label="Added latency" value={formatDuration(totals.meanAddedMs)}>
          a call, on average
        </Metric>
      </dl>
      {isEditingPrice && (
        <Dialog title="Change the price" onClose={() => setIsEditingPrice(false)}>
          <div className="card">
            <PriceSetting />
          </div>
        </Dialog>
      )}
    </>
  );
}

interface MetricProps {
  label: string;
  value: string;
  tooltip?: string;
  children: ReactNode;
}

function Metric({ label, value, tooltip, children }: MetricProps): ReactNode {
  return (
    <div title={tooltip}>
      <dt className="muted">{label}</dt>
      <dd className="metric-value">{value}</dd>
      <dd className="muted small">{children}</dd>
    </div>
  );
}
