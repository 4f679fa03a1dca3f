import { useState, type ReactNode } from 'react';
import { SAMPLE_INTENTS } from '../../src-core/api/engine-app-service.ts';
import { useIpcQuery } from '../api.ts';
import { Dialog } from '../ui/dialog.tsx';
import { QueryBoundary } from '../ui/states.tsx';
import { IntentForm, TrialView } from './trial.tsx';

export function SampleDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [intent, setIntent] = useState<string>(SAMPLE_INTENTS[0]);
  const trial = useIpcQuery('filterSample', { intent }, { keepPreviousData: true });
  return (
    <Dialog title="Try a sample" size="full" onClose={onClose}>
      <p className="muted">
        A tool has returned a long list of support tickets. Claude says what it needs from them, and Winnow keeps that.
      </p>
      <IntentForm
        key={intent}
        initialIntent={intent}
        submitLabel="Filter"
        busy={trial.isFetching}
        onSubmit={setIntent}
      />
      <div className="row suggestions">
        {SAMPLE_INTENTS.map((sample) => (
          <button key={sample} type="button" aria-pressed={sample === intent} onClick={() => setIntent(sample)}>
            {sample.split('|')[0]}
          </button>
        ))}
      </div>
      <QueryBoundary query={trial}>{(data) => <TrialView trial={data} />}</QueryBoundary>
    </Dialog>
  );
}
