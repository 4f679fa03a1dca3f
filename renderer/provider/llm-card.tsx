import { RefreshCw } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { ProviderView } from '../../src-core/api/ipc-contract.ts';
import { getLlmChoice, PROVIDER_CARDS, type LlmChoice, type LlmName } from '../../src-core/api/llm.ts';
import { useIpcQuery } from '../api.ts';
import { formatTime } from '../format.ts';
import { useStatus } from '../shell/status.ts';
import { Button } from '../ui/button.tsx';
import { Badge, Notice, type Tone } from '../ui/notice.tsx';
import { QueryBoundary } from '../ui/states.tsx';
import { CardFrame, type DisclosureState } from './card-frame.tsx';
import { Consent } from './consent.tsx';
import { AddressForm, KeyForm, ModelPicker } from './llm-fields.tsx';
import { OllamaPull } from './ollama-pull.tsx';
import { ProviderActions } from './provider-actions.tsx';

const STATES: Record<ProviderView['state'], [string, Tone]> = {
  ready: ['Ready', 'success'],
  'not-found': ['Not found', 'neutral'],
  'not-agreed': ['Needs your consent', 'neutral'],
  'needs-key': ['Needs a key', 'warning'],
  'needs-model': ['Needs a model', 'warning'],
  failing: ['Not answering', 'danger'],
};

export function LlmCard({ provider, ...disclosureState }: DisclosureState & { provider: LlmName }): ReactNode {
  const { settings, llm, llmChoices } = useStatus();
  const isInUse = settings.llmProvider === provider;
  const savedChoice = isInUse ? getLlmChoice(settings) : llmChoices.find((saved) => saved.provider === provider);
  const [choice, setChoice] = useState<LlmChoice>(savedChoice ?? { provider });
  const inspection = useIpcQuery('inspectProvider', choice, { keepPreviousData: true });
  const card = PROVIDER_CARDS[provider];

  const state = inspection.data?.state;
  const failingHealth = isInUse && (llm?.state === 'failing' || llm?.state === 'cooldown') ? llm : undefined;
  const [label, tone] = failingHealth ? (['Failing', 'warning'] as const) : state ? STATES[state] : [];
  const refreshButton = (
    <Button variant="ghost" icon={RefreshCw} busy={inspection.isFetching} onClick={() => void inspection.refetch()}>
      Look again
    </Button>
  );

  return (
    <CardFrame
      provider={provider}
      badge={label && !(isInUse && label === 'Ready') && <Badge tone={tone}>{label}</Badge>}
      isRemote={card.takesEndpoint ? inspection.data && inspection.data.destinations.length > 0 : true}
      {...disclosureState}
    >
      <div className="padded stack">
        {failingHealth && (
          <Notice tone="warning">
            <strong>It gave no help with a recent call.</strong> {failingHealth.message}
            {failingHealth.cooldownUntil &&
              ` Calls do not wait for it until ${formatTime(failingHealth.cooldownUntil)}, or until it passes a test.`}
          </Notice>
        )}
        <QueryBoundary query={inspection}>
          {(view) => (
            <>
              {view.state !== 'not-agreed' && (
                <Notice tone={STATES[view.state][1]} action={refreshButton}>
                  {view.message}
                </Notice>
              )}
              <Consent view={view} />
              {card.takesEndpoint && (
                <AddressForm
                  key={view.choice.endpoint}
                  address={view.choice.endpoint ?? ''}
                  onChange={(address) => setChoice({ provider, endpoint: address })}
                />
              )}
              {view.keyName && view.state !== 'not-agreed' && <KeyForm view={view} name={view.keyName} />}
              {view.models.length > 0 && (
                <ModelPicker view={view} onChange={(name) => setChoice({ ...view.choice, model: name })} />
              )}
              {provider === 'ollama' && (view.state === 'ready' || view.state === 'needs-model') && (
                <OllamaPull view={view} onPulled={(name) => setChoice({ ...view.choice, model: name })} />
              )}
              <ProviderActions
                key={JSON.stringify([view.choice, view.state])}
                choice={view.choice}
                isFailing={failingHealth !== undefined}
                isReady={view.state === 'ready' && !inspection.isPlaceholderData}
              />
            </>
          )}
        </QueryBoundary>
      </div>
    </CardFrame>
  );
}
