import type { ReactNode } from 'react';
import type { ClientAction, ClientChange, ClientStatus, EntryChange } from '../../src-core/api/clients.ts';
import { useIpcMutation, useIpcQuery } from '../api.ts';
import { formatCount } from '../format.ts';
import { ConfirmDialog } from '../ui/dialog.tsx';
import { ErrorNotice, Notice } from '../ui/notice.tsx';
import { QueryBoundary } from '../ui/states.tsx';
import { showToast } from '../ui/toasts.tsx';

const ACTION_TEXTS = {
  connect: {
    verb: 'Connect',
    effect: 'Each server keeps its name and settings. A local one still works if you remove Winnow.',
  },
  disconnect: {
    verb: 'Disconnect',
    effect: 'Each server goes back to its own command or address. What you added since stays.',
  },
  'add-remote': { verb: 'Add', effect: 'The server is added beside the others.' },
  'add-extension': {
    verb: 'Add',
    effect: "An ordinary entry runs the extension's server through Winnow, with a copy of its settings.",
  },
  'remove-remote': { verb: 'Remove', effect: 'The other servers stay as they are.' },
};

interface Props {
  client: Pick<ClientStatus, 'id' | 'name' | 'restartAdvice'>;
  action: ClientAction;
  onClose: () => void;
}

function formatTitle(action: ClientAction, clientName: string): string {
  if (action.type === 'remove-remote') return `Remove ${action.name} from ${clientName}`;
  if (action.type === 'add-extension') return `Add an entry to ${clientName}`;
  return `${ACTION_TEXTS[action.type].verb} ${clientName}`;
}

export function ChangeDialog({ client, action, onClose }: Props): ReactNode {
  const input = { client: client.id, action };
  const apply = useIpcMutation('applyChange', { inlineError: true });
  const preview = useIpcQuery('previewChange', input);
  const isRunning = useIpcQuery('isClientRunning', client.id).data;
  const { verb, effect } = ACTION_TEXTS[action.type];
  const count = preview.data?.changes.length;

  const onSuccess = (): void => {
    onClose();
    if (action.type !== 'connect') showToast(`Done. Restart ${client.name} for the change to take effect.`);
  };
  return (
    <ConfirmDialog
      title={formatTitle(action, client.name)}
      size="wide"
      confirmLabel={count ? `${verb} ${formatCount(count, 'server')}` : verb}
      disabled={!count}
      busy={apply.isPending}
      onConfirm={() => apply.mutate(input, { onSuccess })}
      onClose={onClose}
    >
      <p>{effect} Winnow backs up the file first.</p>
      {isRunning && (
        <Notice tone="warning">
          {client.name} is open and may undo this change. It is safest to quit it now, and open it again afterwards.
        </Notice>
      )}
      <QueryBoundary query={preview}>{(change) => <ChangeList change={change} />}</QueryBoundary>
      <ErrorNotice error={apply.error} />
    </ConfirmDialog>
  );
}

const formatCommand = (command: string[]): string =>
  command.map((word) => (/\s|^$/.test(word) ? `"${word}"` : word)).join(' ');

/** Connecting only adds a prefix to the command, so the common suffix is rendered once. */
function CommandChange({ before = [], after = [] }: Pick<EntryChange, 'before' | 'after'>): ReactNode {
  let suffixLength = 0;
  while (suffixLength < before.length && before.at(-1 - suffixLength) === after.at(-1 - suffixLength)) suffixLength++;
  const [removed, added] = [before, after].map((words) => formatCommand(words.slice(0, words.length - suffixLength)));
  return (
    <pre>
      {removed && <del>{removed}</del>}
      {removed && added && '\n'}
      {added && <ins>{added}</ins>} {formatCommand(after.slice(after.length - suffixLength))}
    </pre>
  );
}

function ChangeList({ change }: { change: ClientChange }): ReactNode {
  return (
    <div className="card divided changes">
      <code className="muted">{change.file}</code>
      {change.changes.map(({ id, name, before, after, note }) => (
        <div key={id}>
          <strong>{name}</strong>
          <CommandChange before={before} after={after} />
          {note && <p className="change-note small">{note}</p>}
        </div>
      ))}
      {change.skipped.map(({ id, name, reason }) => (
        <div key={id}>
          <strong>{name}</strong> <span className="muted">stays as it is. {reason}</span>
        </div>
      ))}
    </div>
  );
}
