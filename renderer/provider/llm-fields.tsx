import { useId, useState, type ReactNode } from 'react';
import type { ProviderView } from '../../src-core/api/ipc-contract.ts';
import { PROVIDER_CARDS, type AvailableModel } from '../../src-core/api/llm.ts';
import { useIpcMutation } from '../api.ts';
import { formatBytes } from '../format.ts';
import { Button } from '../ui/button.tsx';
import { Field, Form } from '../ui/form.tsx';

interface AddressProps {
  address: string;
  /** Receives undefined for an empty field, which selects the default addresses. */
  onChange: (address: string | undefined) => void;
}

export function AddressForm({ address, onChange }: AddressProps): ReactNode {
  const [draft, setDraft] = useState(address);
  return (
    <Form onSubmit={() => onChange(draft.trim() || undefined)}>
      <Field label="Address" value={draft} onChange={setDraft} />
      <Button type="submit" disabled={draft.trim() === address}>
        Look there
      </Button>
    </Form>
  );
}

export function KeyForm({ view, name }: { view: ProviderView; name: string }): ReactNode {
  const save = useIpcMutation('setKey');
  const [key, setKey] = useState('');
  const isOptional = PROVIDER_CARDS[view.choice.provider].key === 'optional';
  const onSuccess = (): void => {
    setKey('');
    save.reset();
  };
  return (
    <div className="field">
      <Form onSubmit={() => save.mutate({ name, key }, { onSuccess })}>
        <Field
          label={isOptional ? 'API key, if the server wants one' : 'API key'}
          type="password"
          placeholder={view.hasKey ? 'A key is saved' : undefined}
          value={key}
          onChange={setKey}
        />
        {view.hasKey && <Button onClick={() => save.mutate({ name, key: null })}>Remove key</Button>}
        <Button type="submit" disabled={!key.trim()}>
          Save key
        </Button>
      </Form>
      <p className={`small ${view.weakKeyStore && (view.hasKey || key) ? 'text-warning' : 'muted'}`}>
        {view.weakKeyStore
          ? 'This desktop has no keyring, so only the permissions of its file protect a saved key.'
          : 'Encrypted by your system, and never shown again.'}
      </p>
    </div>
  );
}

const formatModelLabel = ({ name, bytes, destination }: AvailableModel): string =>
  destination ? `${name} (runs at ${destination})` : bytes ? `${name} (${formatBytes(bytes)})` : name;

export function ModelPicker({ view, onChange }: { view: ProviderView; onChange: (model: string) => void }): ReactNode {
  const id = useId();
  const { model = '' } = view.choice;
  return (
    <div className="field">
      <label htmlFor={id}>Model</label>
      <select id={id} className="input" value={model} onChange={(event) => onChange(event.target.value)}>
        {!view.models.some(({ name }) => name === model) && <option value={model}>{model || 'Choose a model'}</option>}
        {view.models.map((offeredModel) => (
          <option key={offeredModel.name} value={offeredModel.name}>
            {formatModelLabel(offeredModel)}
          </option>
        ))}
      </select>
    </div>
  );
}
