import { ChartColumn } from 'lucide-react';
import { lazy, Suspense, useState, type ReactNode } from 'react';
import type { SeriesQuery } from '../../src-core/api/history.ts';
import { useIpcQuery } from '../api.ts';
import { formatCount } from '../format.ts';
import { NextStep } from '../shell/next-step.tsx';
import { SegmentedControl } from '../ui/form.tsx';
import { Page } from '../ui/page.tsx';
import { EmptyState, QueryBoundary } from '../ui/states.tsx';
import { Metrics } from './metrics.tsx';
import { UsageTable } from './usage-table.tsx';
import './savings.css';

const SavingsChart = lazy(() => import('./savings-chart.tsx'));

const PERIODS = { today: 'Today', week: '7 days', month: '30 days', all: 'All time' };
type PeriodName = keyof typeof PERIODS;

const PERIOD_PHRASES: Record<PeriodName, string> = {
  today: 'today',
  week: 'in the last 7 days',
  month: 'in the last 30 days',
  all: 'since the history began',
};

const PERIOD_DAYS = { today: 1, week: 7, month: 30 };

/** A period consists of whole days in local time, including today. */
function createPeriodQuery(name: PeriodName): SeriesQuery {
  if (name === 'all') return { step: 'day' };
  const now = new Date();
  const getMidnight = (dayOffset: number): number =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() + dayOffset).getTime();
  return { from: getMidnight(1 - PERIOD_DAYS[name]), to: getMidnight(1), step: name === 'today' ? 'hour' : 'day' };
}

export function SavingsScreen(): ReactNode {
  const [period, setPeriod] = useState<PeriodName>('week');
  const query = createPeriodQuery(period);
  const report = useIpcQuery('getSavings', query, { keepPreviousData: true });
  const calls = report.data?.totals.calls;

  return (
    <Page
      title="Savings"
      description={`${calls === undefined ? 'Calls' : formatCount(calls, 'call')} ${PERIOD_PHRASES[period]}. Token counts are estimates.`}
      actions={<SegmentedControl label="Period" options={PERIODS} value={period} onChange={setPeriod} />}
    >
      <QueryBoundary query={report}>
        {({ totals, series, servers, tools }) =>
          totals.calls === 0 ? (
            <EmptyState icon={ChartColumn} title={`No calls ${PERIOD_PHRASES[period]}`} action={<NextStep />}>
              Savings show here as soon as Claude uses a tool of a connected server.
            </EmptyState>
          ) : (
            <>
              <Metrics totals={totals} />
              <section className="card chart" aria-label="Tokens over time">
                <Suspense>
                  <SavingsChart series={series} step={query.step} />
                </Suspense>
              </section>
              <div className="usage-tables">
                <UsageTable title="Costliest servers" rows={servers} />
                <UsageTable title="Costliest tools" rows={tools} />
              </div>
              <p className="muted small footnote">
                Savings are net of follow-up reads and added tool definitions. What a client would have refused as too
                large does not count.
              </p>
            </>
          )
        }
      </QueryBoundary>
    </Page>
  );
}
