import { useEffect, useEffectEvent, type ReactNode } from 'react';
import { PROVIDER_CARDS, type LlmChoice, type ProviderTestResult } from '../../src-core/api/llm.ts';
import { useIpcMutation } from '../api.ts';
import { useStatus } from '../shell/status.ts';
import { Button } from '../ui/button.tsx';
import { Badge, ErrorNotice, Notice } from '../ui/notice.tsx';

interface Props {
  choice: LlmChoice;
  isReady: boolean;
  /** The provider is in use, and failed a recent call. */
  isFailing: boolean;
}

export function ProviderActions({ choice, isReady, isFailing }: Props): ReactNode {
  const { llmProvider, llmConfig } = useStatus().settings;
  const test = useIpcMutation('tryProvider', { inlineError: true });
  const choose = useIpcMutation('chooseProvider');
  const cancel = useIpcMutation('cancel');
  const isInUse = llmProvider === choice.provider;
  const isSaved = isInUse && llmConfig.model === choice.model && llmConfig.endpoint === choice.endpoint;
  const clearPassedTest = useEffectEvent(() => test.data?.passed && test.reset());
  useEffect(() => {
    if (isFailing) clearPassedTest();
  }, [isFailing]);

  return (
    <>
      <div className="row">
        {!isSaved && (
          <Button variant="primary" disabled={!isReady} onClick={() => choose.mutate(choice)}>
            {isInUse ? 'Save this choice' : `Use ${PROVIDER_CARDS[choice.provider].title}`}
          </Button>
        )}
        <Button disabled={!isReady} busy={test.isPending} onClick={() => test.mutate(choice)}>
          Test
        </Button>
        {test.isPending && (
          <Button variant="ghost" onClick={() => cancel.mutate('provider-test')}>
            Stop
          </Button>
        )}
      </div>
      <ErrorNotice error={test.error} />
      {test.data && <TrialResult trial={test.data} />}
    </>
  );
}

function scrollIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

function TrialResult({ trial }: { trial: ProviderTestResult }): ReactNode {
  return (
    <>
      <Notice tone={trial.passed ? 'success' : 'warning'}>{trial.message}</Notice>
      <div className="trial-result" ref={scrollIntoView}>
        <strong>{trial.question}</strong>
        <ul>
          {trial.sample.map(({ text, kept, relevant }) => (
            <li key={text} className="row">
              <span className={`grow ${kept ? '' : 'muted'}`}>{text}</span>
              {kept && <Badge tone={relevant ? 'success' : 'warning'}>{relevant ? 'Kept' : 'Kept needlessly'}</Badge>}
              {!kept && <Badge tone={relevant ? 'danger' : 'neutral'}>{relevant ? 'Missed' : 'Left out'}</Badge>}
            </li>
          ))}
        </ul>
      </div>
    </>
  );
}
