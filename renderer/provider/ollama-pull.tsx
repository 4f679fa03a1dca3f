import { useState, type ReactNode } from 'react';
import type { ProviderView } from '../../src-core/api/ipc-contract.ts';
import { SUGGESTED_OLLAMA_MODELS } from '../../src-core/api/llm.ts';
import { useIpcMutation } from '../api.ts';
import { useStatus } from '../shell/status.ts';
import { Button } from '../ui/button.tsx';
import { Field, Form } from '../ui/form.tsx';
import { DownloadProgress } from '../ui/states.tsx';

export function OllamaPull({ view, onPulled }: { view: ProviderView; onPulled: (model: string) => void }): ReactNode {
  const { pull: progress } = useStatus();
  // A pull continues after this screen unmounts, so its error is shown as a toast.
  const pull = useIpcMutation('pullModel');
  const cancel = useIpcMutation('cancel');
  const [draft, setDraft] = useState<string>(SUGGESTED_OLLAMA_MODELS[0]);
  const model = draft.trim();

  if (progress) {
    return (
      <div className="row pull-progress">
        <DownloadProgress
          label={`Pulling ${progress.model}`}
          completedBytes={progress.completedBytes}
          totalBytes={progress.totalBytes}
        />
        <Button onClick={() => cancel.mutate('pull')}>Cancel</Button>
      </div>
    );
  }
  const onSuccess = (isFinished: boolean): void => (isFinished ? onPulled(model) : undefined);
  return (
    <Form onSubmit={() => pull.mutate({ model, endpoint: view.choice.endpoint }, { onSuccess })}>
      <Field label="Get a model from Ollama's library" list="suggested-models" value={draft} onChange={setDraft} />
      <datalist id="suggested-models">
        {SUGGESTED_OLLAMA_MODELS.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </datalist>
      <Button type="submit" busy={pull.isPending} disabled={!model}>
        Pull
      </Button>
    </Form>
  );
}
