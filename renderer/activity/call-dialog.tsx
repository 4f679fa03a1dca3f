import { Ban, Download, FileText, Undo2 } from 'lucide-react';
import { Activity, useState, type ReactNode } from 'react';
import { REASONS } from '../../src-core/api/decision.ts';
import type { ActivityDetail } from '../../src-core/api/history.ts';
import { getRule } from '../../src-core/api/settings.ts';
import { useIpcMutation, useIpcQuery } from '../api.ts';
import { formatDuration, formatDateTime, formatInteger } from '../format.ts';
import { OriginalPane, ReceivedPane } from '../result/panes.tsx';
import { StatementPanel } from '../result/statement-panel.tsx';
import { IntentForm, TrialView } from '../result/trial.tsx';
import { useSaveSettings, useStatus } from '../shell/status.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { SegmentedControl } from '../ui/form.tsx';
import { ErrorNotice, Notice } from '../ui/notice.tsx';
import { EmptyState, QueryBoundary } from '../ui/states.tsx';
import { showToast } from '../ui/toasts.tsx';
import { DecisionBadge, formatMaskingNote } from './activity-row.tsx';

const TABS = { view: 'View', sql: 'SQL' };
const DEFAULT_SQL = 'SELECT * FROM result';

interface Props {
  id: number;
  onClose: () => void;
}

export function CallDialog({ id, onClose }: Props): ReactNode {
  const detail = useIpcQuery('getActivityDetail', { id });
  if (detail.data) return <CallDetails call={detail.data} onClose={onClose} />;
  if (detail.isPending) return null;
  return (
    <Dialog title="Call" onClose={onClose}>
      <QueryBoundary query={detail}>
        {() => (
          <EmptyState icon={FileText} title="This call is gone">
            It was deleted from the history.
          </EmptyState>
        )}
      </QueryBoundary>
    </Dialog>
  );
}

function CallDetails({ call, onClose }: { call: ActivityDetail; onClose: () => void }): ReactNode {
  const trial = useIpcMutation('tryIntent', { inlineError: true });
  const save = useIpcMutation('saveOriginal');
  const handle = call.originalStored ? call.handle : undefined;
  const [selectedTab, setSelectedTab] = useState<keyof typeof TABS>('view');
  const tab = handle ? selectedTab : 'view';
  // A new key remounts the form, which restores the call's intent.
  const [formKey, setFormKey] = useState(0);
  const resetTrial = (): void => {
    trial.reset();
    setFormKey(formKey + 1);
  };

  const footer = (
    <>
      <span className="grow muted small">
        {formatDateTime(call.time)} · added {formatDuration(call.addedMs)}
        {call.cacheHit && ' · from the decision cache'}
      </span>
      {tab === 'view' && (trial.data || trial.error) && (
        <Button icon={Undo2} onClick={resetTrial}>
          Show what Claude received
        </Button>
      )}
      {call.decision !== 'query' && <ToolFilterButton server={call.server} tool={call.tool} />}
      {handle && (
        <Button
          icon={Download}
          busy={save.isPending}
          onClick={() => save.mutate({ handle }, { onSuccess: (path) => path && showToast(`Saved to ${path}`) })}
        >
          Save original…
        </Button>
      )}
    </>
  );
  const title = (
    <>
      <span className="truncate">{call.tool}</span> <span className="call-server muted">{call.server}</span>
    </>
  );

  return (
    <Dialog title={title} size={handle || call.received ? 'full' : undefined} footer={footer} onClose={onClose}>
      <div className="row">
        <p className="row grow">
          <DecisionBadge activity={call} /> {REASONS[call.reason]}
        </p>
        {handle && <SegmentedControl label="Show" options={TABS} value={tab} onChange={setSelectedTab} />}
      </div>
      <Activity mode={tab === 'view' ? 'visible' : 'hidden'}>
        {call.maskedKinds && <p className="muted">{formatMaskingNote(call)}</p>}
        {call.llmFailure && <Notice tone="warning">The LLM gave no help: {call.llmFailure}</Notice>}
        {handle ? (
          <IntentForm
            key={formKey}
            initialIntent={call.intent ?? ''}
            submitLabel="Try this intent"
            busy={trial.isPending}
            onSubmit={(intent) => trial.mutate({ handle, intent })}
          />
        ) : (
          call.intent && (
            <p className="call-intent">
              <span className="muted">Intent</span> {call.intent}
            </p>
          )
        )}
        <ErrorNotice error={trial.error} />
        {trial.data ? <TrialView trial={trial.data} /> : <CallResult call={call} handle={handle} />}
      </Activity>
      {handle && (
        <Activity mode={tab === 'sql' ? 'visible' : 'hidden'}>
          <StatementPanel handle={handle} initialSql={findShownStatement(call) ?? DEFAULT_SQL} />
        </Activity>
      )}
    </Dialog>
  );
}

const findShownStatement = ({ received }: ActivityDetail): string | undefined =>
  received?.[0]?.match(/^SQL: (.+)/m)?.[1];

function CallResult({ call, handle }: { call: ActivityDetail; handle?: string }): ReactNode {
  const { decision, reason, received, kept, tokensIn, tokensOut } = call;
  if (reason === 'hidden') return <Notice>The server was not called. Claude was told why.</Notice>;
  if (reason === 'definition' && decision !== 'stopped')
    return <Notice>Claude received about {formatInteger(tokensOut)} tokens, including the definition.</Notice>;
  if (decision === 'stopped')
    return <Notice>The server was not called. Claude was told why, and may repeat the call.</Notice>;
  if (decision === 'whole') {
    return (
      <Notice>
        Claude received the result unchanged, about {formatInteger(tokensOut)} tokens. Winnow kept no copy.
      </Notice>
    );
  }
  return (
    <>
      {!handle && call.reason !== 'bad-query' && <Notice>The original has expired or was deleted.</Notice>}
      {(received || handle) && (
        <div className="panes">
          {received && <ReceivedPane title="What Claude received" blocks={received} tokens={tokensOut} />}
          {handle && <OriginalPane handle={handle} kept={kept} tokens={tokensIn} />}
        </div>
      )}
    </>
  );
}

function ToolFilterButton({ server, tool }: { server: string; tool: string }): ReactNode {
  const isFilterDisabled = getRule(useStatus().settings, server, tool, 'filter') === false;
  const saveSettings = useSaveSettings();
  return (
    <Button
      icon={isFilterDisabled ? Undo2 : Ban}
      onClick={() => saveSettings({ servers: { [server]: { tools: { [tool]: { filter: isFilterDisabled } } } } })}
    >
      {isFilterDisabled ? 'Filter this tool again' : 'Never filter this tool'}
    </Button>
  );
}
