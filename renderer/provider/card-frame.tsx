import { Check, Cloud, Laptop } from 'lucide-react';
import type { ReactNode } from 'react';
import { PROVIDER_CARDS } from '../../src-core/api/llm.ts';
import type { ProviderName } from '../../src-core/api/settings.ts';
import { useStatus } from '../shell/status.ts';
import { Disclosure } from '../ui/disclosure.tsx';
import { Badge } from '../ui/notice.tsx';

export interface DisclosureState {
  open: boolean;
  onToggle: () => void;
}

interface Props extends DisclosureState {
  provider: ProviderName;
  badge?: ReactNode;
  /** Whether data is sent to a remote host; undefined until the provider is inspected. */
  isRemote: boolean | undefined;
  children: ReactNode;
}

export function CardFrame({ provider, badge, isRemote, children, ...disclosureState }: Props): ReactNode {
  const { title, summary } = PROVIDER_CARDS[provider];
  const isInUse = useStatus().settings.llmProvider === provider;
  const badges = (
    <>
      {isInUse && (
        <Badge tone="success">
          <Check /> In use
        </Badge>
      )}
      {badge}
    </>
  );
  const privacy = isRemote !== undefined && (
    <span className={`row small privacy ${isRemote ? 'text-warning' : 'muted'}`}>
      {isRemote ? <Cloud /> : <Laptop />} {isRemote ? 'Data leaves this machine' : 'Stays on this machine'}
    </span>
  );
  return (
    <Disclosure title={title} badges={badges} description={summary} controls={privacy} {...disclosureState}>
      {children}
    </Disclosure>
  );
}
