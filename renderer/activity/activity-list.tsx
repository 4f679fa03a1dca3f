import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowUp, Inbox, SearchX } from 'lucide-react';
import { useEffect, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { ActivityQuery } from '../../src-core/api/history.ts';
import { NextStep } from '../shell/next-step.tsx';
import { Button } from '../ui/button.tsx';
import { EmptyState, QueryBoundary } from '../ui/states.tsx';
import { ActivityRow } from './activity-row.tsx';
import { useActivity } from './use-activity.ts';

const ROW_HEIGHT = 54;
const PREFETCH_ROW_COUNT = 30;
const TOP_THRESHOLD_PX = 8;

interface Props {
  filter: ActivityQuery;
  onOpen: (id: number) => void;
}

export function ActivityList({ filter, onOpen }: Props): ReactNode {
  const scrollRef = useRef<HTMLDivElement>(null);
  const [isAtTop, setIsAtTop] = useState(true);
  const query = useActivity(filter, isAtTop);
  const { data, hasNextPage, isFetching, isError, fetchNextPage } = query;
  const activities = useMemo(() => data?.pages.flatMap((page) => page.activities) ?? [], [data]);
  // oxlint-disable-next-line react/incompatible-library -- the React Compiler is not in use
  const virtualizer = useVirtualizer({
    count: activities.length,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const rows = virtualizer.getVirtualItems();
  const isNearEnd = (rows.at(-1)?.index ?? 0) > activities.length - PREFETCH_ROW_COUNT;

  useEffect(() => {
    if (isNearEnd && hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [isNearEnd, hasNextPage, isFetching, isError, fetchNextPage]);

  if (activities.length === 0) return <QueryBoundary query={query}>{() => <NoCalls filter={filter} />}</QueryBoundary>;
  return (
    <>
      <div className="activity-row activity-header muted small" aria-hidden>
        <span>Time</span>
        <span>Call</span>
        <span>Decision</span>
        <span className="numeric">Tokens (est.)</span>
      </div>
      <div
        ref={scrollRef}
        className="activity-list"
        onScroll={(event) => setIsAtTop(event.currentTarget.scrollTop < TOP_THRESHOLD_PX)}
      >
        <ul className="virtual-list" aria-label="Calls" style={{ height: virtualizer.getTotalSize() }}>
          {rows.map(({ index, start }) => {
            const activity = activities[index]!;
            return (
              <li key={activity.id} style={{ top: start, height: ROW_HEIGHT }}>
                <ActivityRow activity={activity} onOpen={onOpen} onKeyDown={moveFocus} />
              </li>
            );
          })}
        </ul>
      </div>
      {query.hasNewCalls && (
        <div className="new-calls">
          <Button variant="primary" icon={ArrowUp} onClick={() => scrollRef.current?.scrollTo({ top: 0 })}>
            New calls
          </Button>
        </div>
      )}
    </>
  );
}

function moveFocus(event: KeyboardEvent): void {
  if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
  event.preventDefault();
  const row = event.currentTarget.parentElement;
  const next = (event.key === 'ArrowDown' ? row?.nextElementSibling : row?.previousElementSibling)?.querySelector(
    'button',
  );
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: 'nearest' });
}

function NoCalls({ filter }: Pick<Props, 'filter'>): ReactNode {
  return filter.search || filter.changedOnly ? (
    <EmptyState icon={SearchX} title="No calls match">
      Try other words, or show all calls.
    </EmptyState>
  ) : (
    <EmptyState icon={Inbox} title="No calls yet" action={<NextStep />}>
      Each call that Claude makes to a connected server shows here as it happens.
    </EmptyState>
  );
}
