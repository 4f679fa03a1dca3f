import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

export type Tone = 'neutral' | 'success' | 'warning' | 'danger';

export const TONE_ICONS = { neutral: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

interface Props {
  tone?: Tone;
  children: ReactNode;
}

export function Notice({ tone = 'neutral', children, action }: Props & { action?: ReactNode }): ReactNode {
  const Icon = TONE_ICONS[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === 'danger' ? 'alert' : 'status'}>
      <Icon />
      <div className="grow">{children}</div>
      {action}
    </div>
  );
}

export function ErrorNotice({ error, action }: { error: Error | null; action?: ReactNode }): ReactNode {
  return (
    error && (
      <Notice tone="danger" action={action}>
        {error.message}
      </Notice>
    )
  );
}

export function Badge({ tone = 'neutral', children }: Props): ReactNode {
  return <span className={`badge tone-${tone}`}>{children}</span>;
}
