import { useState, type ReactNode } from 'react';
import { PROVIDER_NAMES, type ProviderName } from '../../src-core/api/settings.ts';
import { formatDuration } from '../format.ts';
import { useStatus } from '../shell/status.ts';
import { Notice } from '../ui/notice.tsx';
import { Page } from '../ui/page.tsx';
import { EmbeddedCard } from './embedded-card.tsx';
import { LlmCard } from './llm-card.tsx';
import './provider.css';

export function ProviderScreen(): ReactNode {
  const { settings, pull } = useStatus();
  const [openProvider, setOpenProvider] = useState<ProviderName | undefined>(pull ? 'ollama' : settings.llmProvider);
  return (
    <Page
      title="Provider"
      description="Winnow needs no LLM. If you choose one and it fails, Claude gets the built-in view."
    >
      <Notice>
        An LLM is asked to write SQL when Claude wrote none, repair statements that do not run, suggest search terms and
        pick passages. That adds up to {formatDuration(settings.llmConfig.timeoutMs)} to a call with a large result. In
        a test of 50 questions, a capable model answered 41 against the built-in provider's 39. No small local model has
        shown a gain.
      </Notice>
      <div className="card-list">
        {PROVIDER_NAMES.map((name) => {
          const disclosureState = {
            open: openProvider === name,
            onToggle: () => setOpenProvider(openProvider === name ? undefined : name),
          };
          return name === 'embedded' ? (
            <EmbeddedCard key={name} {...disclosureState} />
          ) : (
            <LlmCard key={name} provider={name} {...disclosureState} />
          );
        })}
      </div>
    </Page>
  );
}
