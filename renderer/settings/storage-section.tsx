import { useState, type ReactNode } from 'react';
import { useIpcMutation, useIpcQuery } from '../api.ts';
import { formatBytes, formatCount } from '../format.ts';
import { Button } from '../ui/button.tsx';
import { ConfirmDialog } from '../ui/dialog.tsx';
import { ErrorNotice } from '../ui/notice.tsx';
import { ListRow, Section } from '../ui/page.tsx';
import { showToast } from '../ui/toasts.tsx';
import { TextSetting } from './text-setting.tsx';

const DELETIONS = {
  results: {
    name: 'stored results',
    effect: 'In open chats, Claude will have to call a tool again to read more of its result. Your savings stay.',
  },
  history: { name: 'history', effect: 'Activity and Savings will start again from nothing.' },
};
type Deletion = keyof typeof DELETIONS;

export function StorageSection(): ReactNode {
  const usage = useIpcQuery('getStorageUsage', undefined).data;
  const [pendingDeletion, setPendingDeletion] = useState<Deletion>();
  return (
    <>
      <Section title="Storage">
        <TextSetting
          path="retentionDays"
          title="Keep results for"
          description="Originals stay on this computer, so that Claude can read what a view left out."
          unit="days"
        />
        <TextSetting
          path="retentionMegabytes"
          title="Keep at most"
          description="The oldest results go first."
          unit="MB"
        />
        <ListRow
          title="Stored results"
          description={usage && `${formatCount(usage.originals, 'result')}, ${formatBytes(usage.originalBytes)}`}
        >
          <Button onClick={() => setPendingDeletion('results')}>Delete results…</Button>
        </ListRow>
        <ListRow title="History" description={usage && `Calls and savings, ${formatBytes(usage.historyBytes)}`}>
          <Button onClick={() => setPendingDeletion('history')}>Delete history…</Button>
        </ListRow>
      </Section>
      {pendingDeletion && <DeleteDialog target={pendingDeletion} onClose={() => setPendingDeletion(undefined)} />}
    </>
  );
}

function DeleteDialog({ target, onClose }: { target: Deletion; onClose: () => void }): ReactNode {
  const remove = useIpcMutation('deleteStored', { inlineError: true });
  const { name, effect } = DELETIONS[target];
  const onSuccess = (): void => {
    onClose();
    showToast(`Deleted the ${name}.`);
  };
  return (
    <ConfirmDialog
      title={`Delete the ${name}?`}
      confirmLabel="Delete"
      destructive
      busy={remove.isPending}
      onConfirm={() => remove.mutate({ results: target === 'results', history: target === 'history' }, { onSuccess })}
      onClose={onClose}
    >
      <p>{effect} This cannot be undone.</p>
      <ErrorNotice error={remove.error} />
    </ConfirmDialog>
  );
}
