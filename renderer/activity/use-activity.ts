import { useInfiniteQuery, type InfiniteData, type UseInfiniteQueryResult } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { ActivityPage, ActivityQuery } from '../../src-core/api/history.ts';
import { queryClient, sendRequest, useAppEvent } from '../api.ts';

type Pages = InfiniteData<ActivityPage>;

/** Refetches for new calls only while `isAtTop`, so that rows do not shift while the list is scrolled down. */
export function useActivity(
  filter: ActivityQuery,
  isAtTop: boolean,
): UseInfiniteQueryResult<Pages> & { hasNewCalls: boolean } {
  const [hasNewCalls, setHasNewCalls] = useState(false);
  const query = useInfiniteQuery({
    queryKey: ['activity-pages', filter],
    queryFn: ({ pageParam }) => sendRequest('listActivity', { ...filter, before: pageParam }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.next,
    gcTime: 0,
  });
  const { refetch, isFetching } = query;

  useAppEvent((event) => {
    if (event.type === 'stale' && event.requests.includes('listActivity')) setHasNewCalls(true);
  });

  useEffect(() => {
    if (!hasNewCalls || !isAtTop || isFetching) return;
    // oxlint-disable-next-line react/set-state-in-effect -- an invalidation during the fetch must set it again
    setHasNewCalls(false);
    // Keep only the first page; otherwise `refetch` requests every loaded page.
    queryClient.setQueryData<Pages>(
      ['activity-pages', filter],
      (data) => data && { pages: data.pages.slice(0, 1), pageParams: data.pageParams.slice(0, 1) },
    );
    void refetch();
  }, [hasNewCalls, isAtTop, isFetching, refetch, filter]);

  return { ...query, hasNewCalls: hasNewCalls && !isAtTop };
}
