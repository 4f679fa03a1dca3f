import type { ReactNode } from 'react';
import { formatExtensionAdvice, type ClientExtension } from '../../src-core/api/clients.ts';
import { Button } from '../ui/button.tsx';
import { Badge } from '../ui/notice.tsx';

interface Props {
  extensions: ClientExtension[];
  onAdd: (id: string) => void;
}

export function ExtensionList({ extensions, onAdd }: Props): ReactNode {
  return (
    <div className="extensions">
      <h3 className="muted small">Extensions</h3>
      <ul className="entries" aria-label="Extensions">
        {extensions.map((extension) => {
          const { id, name, state, disabled } = extension;
          return (
            <li key={id}>
              <span className="truncate" title={name}>
                {name}
              </span>
              <span className="muted small">{formatExtensionAdvice(extension)}</span>
              <span className="row">
                {state === 'available' && (
                  <Button aria-label={`Add entry for ${name}`} onClick={() => onAdd(id)}>
                    Add entry…
                  </Button>
                )}
                <Badge tone={state === 'added' && !disabled ? 'warning' : 'neutral'}>
                  {disabled ? 'Switched off' : 'Not filtered'}
                </Badge>
              </span>
            </li>
          );
        })}
      </ul>
    </div>
  );
}
