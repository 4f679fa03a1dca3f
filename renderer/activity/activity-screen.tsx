import { useDeferredValue, useState, type ReactNode } from 'react';
import { SegmentedControl } from '../ui/form.tsx';
import { Page } from '../ui/page.tsx';
import { ActivityList } from './activity-list.tsx';
import { CallDialog } from './call-dialog.tsx';
import './activity.css';

const CALL_FILTERS = { all: 'All', changed: 'Changed' };

export function ActivityScreen(): ReactNode {
  const [search, setSearch] = useState('');
  const [callFilter, setCallFilter] = useState<keyof typeof CALL_FILTERS>('all');
  const [openCallId, setOpenCallId] = useState<number>();
  const filter = { search: useDeferredValue(search.trim()) || undefined, changedOnly: callFilter === 'changed' };

  const actions = (
    <>
      <input
        type="search"
        className="input activity-search"
        aria-label="Search calls"
        placeholder="Search tool, server or intent"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
      />
      <SegmentedControl label="Calls shown" options={CALL_FILTERS} value={callFilter} onChange={setCallFilter} />
    </>
  );
  return (
    <Page title="Activity" description="What Winnow did with each call, and why." actions={actions} flush>
      <ActivityList key={JSON.stringify(filter)} filter={filter} onOpen={setOpenCallId} />
      {openCallId !== undefined && <CallDialog id={openCallId} onClose={() => setOpenCallId(undefined)} />}
    </Page>
  );
}
