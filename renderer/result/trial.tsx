import { type ReactNode, useId, useState } from 'react';
import type { ViewPreview } from '../../src-core/api/engine-app-service.ts';
import { formatDuration, formatPercent } from '../format.ts';
import { Button } from '../ui/button.tsx';
import { Form } from '../ui/form.tsx';
import { Notice } from '../ui/notice.tsx';
import { MultilineInput } from './multiline-input.tsx';
import { OriginalPane, ReceivedPane } from './panes.tsx';

export function TrialView({ trial }: { trial: ViewPreview }): ReactNode {
  const { blocks, handle, intent, kept, tokensIn, tokensOut, ms, llmFailure } = trial;
  return (
    <>
      <Notice tone={llmFailure ? 'warning' : 'success'}>
        <strong>{formatPercent(Math.max(0, 1 - tokensOut / tokensIn))} fewer tokens</strong>, in {formatDuration(ms)}. A
        trial is not sent to Claude or counted as savings.
        {llmFailure && `\nThe LLM gave no help: ${llmFailure}`}
      </Notice>
      <div className="panes">
        <ReceivedPane title="What Claude would receive" blocks={blocks} tokens={tokensOut} />
        <OriginalPane key={handle + intent} handle={handle} kept={kept} tokens={tokensIn} />
      </div>
    </>
  );
}

interface IntentFormProps {
  initialIntent: string;
  submitLabel: string;
  busy: boolean;
  onSubmit: (intent: string) => void;
}

export function IntentForm({ initialIntent, submitLabel, busy, onSubmit }: IntentFormProps): ReactNode {
  const [intent, setIntent] = useState(initialIntent);
  const inputId = useId();
  return (
    <Form onSubmit={() => onSubmit(intent)}>
      <label htmlFor={inputId} className="row grow intent">
        <span className="muted">Intent</span>
        <MultilineInput
          id={inputId}
          value={intent}
          placeholder="Claude gave none. Ask a question of this result…"
          onChange={setIntent}
        />
      </label>
      <Button type="submit" busy={busy} disabled={!intent.trim()}>
        {submitLabel}
      </Button>
    </Form>
  );
}
