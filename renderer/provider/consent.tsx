import type { ReactNode } from 'react';
import type { ProviderView } from '../../src-core/api/ipc-contract.ts';
import { PROVIDER_CARDS } from '../../src-core/api/llm.ts';
import { useIpcMutation } from '../api.ts';
import { formatList } from '../format.ts';
import { useStatus } from '../shell/status.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';

export function Consent({ view: { choice, destinations } }: { view: ProviderView }): ReactNode {
  const { agreedDestinations } = useStatus().settings.llmConfig;
  const agree = useIpcMutation('agreeToSend');
  const withdraw = useIpcMutation('withdrawAgreement');
  if (destinations.length === 0) return <p className="muted">{PROVIDER_CARDS[choice.provider].privacy}</p>;

  const hosts = <strong>{formatList(destinations)}</strong>;
  if (destinations.every((host) => agreedDestinations.includes(host))) {
    const action = (
      <Button busy={withdraw.isPending} onClick={() => withdraw.mutate(destinations)}>
        Withdraw
      </Button>
    );
    return (
      <Notice action={action}>You agreed to send questions, call arguments and parts of results to {hosts}.</Notice>
    );
  }
  return (
    <Notice tone="warning" action={<Button onClick={() => agree.mutate(destinations)}>I agree</Button>}>
      This sends questions, call arguments and parts of results to {hosts}. Nothing is sent until you agree.
    </Notice>
  );
}
