import { memo, type KeyboardEventHandler, type ReactNode } from 'react';
import { REASONS, type Decision, type Reason } from '../../src-core/api/decision.ts';
import type { Activity } from '../../src-core/api/history.ts';
import { formatTime, formatCompact, formatDate, formatDuration, isToday } from '../format.ts';
import { Badge, type Tone } from '../ui/notice.tsx';

const DECISION_BADGES: Record<Decision, { label: string; tone: Tone }> = {
  view: { label: 'Filtered', tone: 'success' },
  table: { label: 'Compacted', tone: 'success' },
  page: { label: 'Paged', tone: 'neutral' },
  query: { label: 'Follow-up', tone: 'neutral' },
  whole: { label: 'Whole', tone: 'neutral' },
  stopped: { label: 'Stopped', tone: 'warning' },
};

const ERROR_REASONS = new Set<Reason>(['store-failed', 'engine-away', 'engine-failed', 'bad-query']);

interface Props {
  activity: Activity;
  onOpen: (id: number) => void;
  onKeyDown: KeyboardEventHandler;
}

export const ActivityRow = memo(function ActivityRow({ activity, onOpen, onKeyDown }: Props): ReactNode {
  const { id, time, server, tool, intent, reason, tokensIn, tokensOut, addedMs, cacheHit, llmFailure } = activity;
  const maskingNote = formatMaskingNote(activity);
  return (
    <button type="button" className="activity-row" onClick={() => onOpen(id)} onKeyDown={onKeyDown}>
      <span className="muted small">
        {!isToday(time) && <span>{formatDate(time)}</span>}
        <span>{formatTime(time)}</span>
      </span>
      <span>
        <span className="truncate">
          <b>{tool}</b> <span className="muted small">{server}</span>
        </span>
        {intent && <span className="truncate muted small">{intent.split('|')[0]}</span>}
      </span>
      <span>
        <span className="row">
          <DecisionBadge activity={activity} />
          {cacheHit && <Badge>Cached</Badge>}
          {maskingNote && (
            <span className="truncate small" title={maskingNote}>
              {maskingNote}
            </span>
          )}
        </span>
        <span
          className={`truncate small ${llmFailure ? 'text-warning' : 'muted'}`}
          title={llmFailure ?? REASONS[reason]}
        >
          {llmFailure ? `Without the LLM: ${llmFailure}` : REASONS[reason]}
        </span>
      </span>
      <span className="numeric">
        <span>
          {tokensIn > tokensOut && <span className="muted">{formatCompact(tokensIn)} → </span>}
          {formatCompact(tokensOut)}
        </span>
        <span className="muted small">{formatDuration(addedMs)}</span>
      </span>
    </button>
  );
});

export const formatMaskingNote = ({ maskedKinds }: Activity): string | undefined =>
  maskedKinds && `Masked: ${maskedKinds.join(', ')}`;

export function DecisionBadge({ activity }: { activity: Activity }): ReactNode {
  // A whole result gains a definition only when the server rejected the arguments.
  const isArgumentError = activity.decision === 'whole' && activity.reason === 'definition';
  if (activity.reason === 'server-error' || isArgumentError) return <Badge tone="danger">Error</Badge>;
  const { label, tone } = DECISION_BADGES[activity.decision];
  return <Badge tone={ERROR_REASONS.has(activity.reason) ? 'warning' : tone}>{label}</Badge>;
}
