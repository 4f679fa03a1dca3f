import type { ReactNode } from 'react';
import type { ModelStatus } from '../../src-core/api/engine-app-service.ts';
import { DEFAULT_EMBEDDED_MODEL_NAME } from '../../src-core/api/settings.ts';
import { useIpcMutation } from '../api.ts';
import { TextSetting } from '../settings/text-setting.tsx';
import { SampleButton } from '../shell/next-step.tsx';
import { useSaveSettings, useStatus } from '../shell/status.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { DownloadProgress } from '../ui/states.tsx';
import { CardFrame, type DisclosureState } from './card-frame.tsx';

export function EmbeddedCard(disclosureState: DisclosureState): ReactNode {
  const { settings, model } = useStatus();
  const choose = useIpcMutation('chooseProvider');
  return (
    <CardFrame provider="embedded" isRemote={false} {...disclosureState}>
      <TextSetting
        path="embeddedModelName"
        title="Embedding model"
        description="The default reads English. For another ONNX model, give its Hugging Face id or its folder's full path."
        placeholder={DEFAULT_EMBEDDED_MODEL_NAME}
      />
      <div className="padded stack">
        {model && <ModelState model={model} />}
        <div className="row">
          {settings.llmProvider === 'embedded' ? (
            <SampleButton />
          ) : (
            <Button variant="primary" onClick={() => choose.mutate(null)}>
              Use built in
            </Button>
          )}
        </div>
      </div>
    </CardFrame>
  );
}

function ModelState({ model }: { model: ModelStatus }): ReactNode {
  const retry = useIpcMutation('retryModel');
  const saveSettings = useSaveSettings();
  const fallbackText = 'Winnow ranks by words alone.';
  const renderDownloadButton = (label: string): ReactNode => (
    <Button onClick={() => retry.mutate(undefined)}>{label}</Button>
  );
  switch (model.state) {
    case 'ready':
      return <Notice tone="success">The embedded model, {model.model}, is ready.</Notice>;
    case 'loading':
      return <Notice>Loading {model.model}…</Notice>;
    case 'downloading':
      return (
        <DownloadProgress
          label={`Downloading ${model.model}`}
          completedBytes={model.receivedBytes}
          totalBytes={model.totalBytes}
        />
      );
    case 'failed':
      return (
        <Notice tone="warning" action={renderDownloadButton('Try again')}>
          {model.error} Meanwhile {fallbackText}
        </Notice>
      );
    case 'absent':
      return (
        <Notice action={!model.offline && renderDownloadButton('Download')}>
          The embedded model is not downloaded{model.offline && ', since HF_HUB_OFFLINE is set'}. {fallbackText}
        </Notice>
      );
    case 'off':
      return (
        <Notice action={<Button onClick={() => saveSettings({ embeddedModel: true })}>Switch on</Button>}>
          The embedded model is switched off. {fallbackText}
        </Notice>
      );
  }
}
