import { useId, type ReactNode } from 'react';

interface Props {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, description, actions, flush, children }: Props & { flush?: boolean }): ReactNode {
  return (
    <div className="page">
      <header>
        <div className="grow">
          <h1>{title}</h1>
          <p className="muted">{description}</p>
        </div>
        {actions}
      </header>
      <div className={`page-body ${flush ? 'flush' : ''}`}>{children}</div>
    </div>
  );
}

export function Section({ title, description, actions, children }: Props): ReactNode {
  const titleId = useId();
  return (
    <section className="section" aria-labelledby={titleId}>
      <header className="row">
        <div className="grow">
          <h2 id={titleId}>{title}</h2>
          {description && <p className="muted">{description}</p>}
        </div>
        {actions}
      </header>
      <div className="card divided">{children}</div>
    </section>
  );
}

/** A row with `title` and `description` on the left, and `children` on the right. */
export function ListRow({ title, description, children }: Omit<Props, 'actions'>): ReactNode {
  return (
    <div className="list-row">
      <div className="grow">
        <div>{title}</div>
        <div className="muted small">{description}</div>
      </div>
      {children}
    </div>
  );
}
