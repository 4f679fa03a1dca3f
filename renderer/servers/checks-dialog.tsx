import type { ReactNode } from 'react';
import type { Check } from '../../src-core/api/clients.ts';
import type { IpcMutation } from '../api.ts';
import { formatCount } from '../format.ts';
import { Dialog } from '../ui/dialog.tsx';
import { ErrorNotice, Notice, TONE_ICONS, type Tone } from '../ui/notice.tsx';
import { LoadingState } from '../ui/states.tsx';

const TONES: Record<Check['status'], Tone> = { failed: 'danger', warning: 'warning', ok: 'success', note: 'neutral' };

const isProblem = ({ status }: Check): boolean => status === 'failed' || status === 'warning';

export function ChecksDialog({ checks }: { checks: IpcMutation<'runChecks'> }): ReactNode {
  return (
    <Dialog title="Check all" size="wide" onClose={checks.reset}>
      {checks.isPending && <LoadingState>Starting each connected server as its client would…</LoadingState>}
      <ErrorNotice error={checks.error} />
      {checks.data && <CheckResults checks={checks.data} />}
    </Dialog>
  );
}

function CheckResults({ checks }: { checks: Check[] }): ReactNode {
  const problems = checks.filter(isProblem);
  return (
    <>
      <Notice tone={problems.length > 0 ? 'warning' : 'success'}>
        {problems.length > 0 ? `Found ${formatCount(problems.length, 'problem')}.` : 'Found no problems.'}
      </Notice>
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- a scrollable region must be focusable */}
      <ul className="card divided checks" tabIndex={0} aria-label="Checks">
        {[...problems, ...checks.filter((check) => !isProblem(check))].map(({ subject, status, message, fix }) => {
          const Icon = TONE_ICONS[TONES[status]];
          return (
            <li key={subject + message} className={`tone-${TONES[status]}`}>
              <Icon aria-hidden={false} aria-label={status} />
              <strong>{subject}</strong>
              <span>
                <span className="muted">{message}</span>
                {fix && `\n${fix}`}
              </span>
            </li>
          );
        })}
      </ul>
    </>
  );
}
