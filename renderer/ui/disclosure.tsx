import { ChevronRight } from 'lucide-react';
import { useId, type ReactNode } from 'react';

interface Props {
  title: string;
  badges?: ReactNode;
  description: ReactNode;
  controls?: ReactNode;
  open: boolean;
  onToggle: () => void;
  children: ReactNode;
}

/** An expandable card. A click anywhere in the header toggles it, except on `controls`. */
export function Disclosure({ title, badges, description, controls, open, onToggle, children }: Props): ReactNode {
  const bodyId = useId();
  return (
    <section className="card divided disclosure" aria-label={title}>
      <header className="list-row">
        <ChevronRight className="chevron muted" />
        <div className="grow">
          <div className="row">
            <h2 className="truncate">
              <button type="button" aria-expanded={open} aria-controls={open ? bodyId : undefined} onClick={onToggle}>
                {title}
              </button>
            </h2>
            {badges}
          </div>
          <div className="muted small">{description}</div>
        </div>
        <div className="row controls">{controls}</div>
      </header>
      {open && (
        <div id={bodyId} className="divided">
          {children}
        </div>
      )}
    </section>
  );
}
