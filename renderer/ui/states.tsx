import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes } from '../format.ts';
import { Button } from './button.tsx';

export function IconTile({ icon: Icon }: { icon: LucideIcon }): ReactNode {
  return (
    <span className="icon-tile">
      <Icon />
    </span>
  );
}

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children: ReactNode;
}

export function EmptyState({ icon, title, action, children }: EmptyStateProps): ReactNode {
  return (
    <div className="empty-state">
      <IconTile icon={icon} />
      <strong>{title}</strong>
      <p>{children}</p>
      {action}
    </div>
  );
}

export function LoadingState({ children }: { children?: string }): ReactNode {
  return (
    <output className="empty-state loading muted" aria-label={children ?? 'Loading'}>
      <LoaderCircle className="spinner" /> {children}
    </output>
  );
}

interface QueryBoundaryProps<Data> {
  query: Pick<UseQueryResult<Data>, 'data' | 'error'> & { refetch: () => Promise<unknown> };
  children: (data: Data) => ReactNode;
}

/** Shows the loading or error state until there is data. */
export function QueryBoundary<Data>({ query, children }: QueryBoundaryProps<Data>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <LoadingState />;
  const retry = <Button onClick={() => void query.refetch()}>Try again</Button>;
  return (
    <EmptyState icon={CircleAlert} title="This could not be loaded" action={retry}>
      <span role="alert">{query.error.message}</span>
    </EmptyState>
  );
}

export function DownloadProgress({
  label,
  completedBytes,
  totalBytes,
}: {
  label: string;
  completedBytes: number;
  totalBytes: number;
}): ReactNode {
  return (
    <div className="grow">
      <div className="row small">
        <span className="grow truncate">{label}</span>
        {totalBytes > 0 && (
          <span className="muted numeric">
            {formatBytes(completedBytes)} of {formatBytes(totalBytes)}
          </span>
        )}
      </div>
      <progress aria-label={label} value={completedBytes} max={Math.max(1, totalBytes)} />
    </div>
  );
}
