import type { ReactNode } from 'react';
import { Bar, BarChart, CartesianGrid, ResponsiveContainer, Tooltip, XAxis, YAxis } from 'recharts';
import type { SeriesPoint, SeriesQuery } from '../../src-core/api/history.ts';
import { formatTime, formatCompact, formatCount, formatDate, formatInteger } from '../format.ts';

const AXIS = { tickLine: false, axisLine: false, tick: { fill: 'var(--muted)', fontSize: 11.5 } };
const BAR = { isAnimationActive: false, maxBarSize: 22, radius: [3, 3, 0, 0] as [number, number, number, number] };

interface Props {
  series: SeriesPoint[];
  step: SeriesQuery['step'];
}

export default function SavingsChart({ series, step }: Props): ReactNode {
  const formatLabel = step === 'hour' ? formatTime : formatDate;
  return (
    <>
      <header className="row">
        <h2 className="grow">Tokens by {step}</h2>
        <span className="legend processed">Processed</span>
        <span className="legend saved">Saved</span>
      </header>
      <ResponsiveContainer height={178}>
        <BarChart data={series} barGap={2} margin={{ top: 8 }} title="Tokens processed and saved">
          <CartesianGrid vertical={false} stroke="var(--border)" />
          <XAxis dataKey="time" tickFormatter={formatLabel} minTickGap={28} height={24} {...AXIS} />
          <YAxis tickFormatter={formatCompact} width={46} tickCount={4} {...AXIS} />
          <Tooltip
            cursor={{ fill: 'var(--hover)' }}
            isAnimationActive={false}
            content={({ payload }) => (
              <ChartTooltip point={payload[0]?.payload as SeriesPoint} formatLabel={formatLabel} />
            )}
          />
          <Bar dataKey="tokensProcessed" fill="var(--chart-secondary)" {...BAR} />
          <Bar dataKey="tokensSaved" fill="var(--chart)" {...BAR} />
        </BarChart>
      </ResponsiveContainer>
    </>
  );
}

function ChartTooltip({
  point,
  formatLabel,
}: {
  point?: SeriesPoint;
  formatLabel: (time: number) => string;
}): ReactNode {
  return (
    point && (
      <output className="card chart-tooltip">
        <strong>
          {formatLabel(point.time)}, {formatCount(point.calls, 'call')}
        </strong>
        <span className="legend processed">{formatInteger(point.tokensProcessed)} processed</span>
        <span className="legend saved">{formatInteger(point.tokensSaved)} saved</span>
      </output>
    )
  );
}
