import { useId, useState, type ReactNode } from 'react';
import { checkSettings } from '../../src-core/api/settings-check.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../src-core/api/settings.ts';
import { isJsonObject, type JsonObject } from '../../src-core/common/json.ts';
import { useIpcMutation } from '../api.ts';
import { useStatus } from '../shell/status.ts';
import { ListRow } from '../ui/page.tsx';
import { parseNumberInput } from './number-input.ts';
import './settings.css';

const getSettingValue = (settings: Settings, path: string): string | number | undefined =>
  path.split('.').reduce<unknown>((parent, key) => (isJsonObject(parent) ? parent[key] : undefined), settings) as
    | string
    | number;

const createPatch = (path: string, value: unknown): JsonObject =>
  path.split('.').reduceRight((inner, key) => ({ [key]: inner }), value) as JsonObject;

interface Props {
  /** A dotted path, such as `llmConfig.timeoutMs`. */
  path: string;
  title: string;
  description: string;
  /** When set, the value is parsed as a number. */
  unit?: string;
  allowsFraction?: boolean;
  placeholder?: string;
}

/** Saves on Enter or blur. An empty value restores the default. */
export function TextSetting({ path, title, description, unit, allowsFraction = false, placeholder }: Props): ReactNode {
  const saved = String(getSettingValue(useStatus().settings, path) ?? '');
  const [draft, setDraft] = useState<string>();
  const save = useIpcMutation('updateSettings', { inlineError: true });
  const noteId = useId();

  const text = draft?.trim() ?? '';
  const numberInput = unit ? parseNumberInput(text, allowsFraction) : undefined;
  const patch = createPatch(path, text === '' ? null : (numberInput?.value ?? text));
  const invalid = checkSettings(patch).problems[0];
  const problem = numberInput?.ambiguity ?? (invalid ? `This ${invalid.message}.` : save.error?.message);
  const commitDraft = (): void => {
    if (draft === undefined || invalid) return;
    save.mutate(patch, {
      onSuccess: () => setDraft((currentDraft) => (currentDraft === draft ? undefined : currentDraft)),
    });
  };

  const note = (
    <span id={noteId} className={problem ? 'text-danger' : ''} aria-live="polite">
      {problem ?? description}
    </span>
  );
  return (
    <ListRow title={title} description={note}>
      <div className={unit ? 'setting-number' : 'setting-text'}>
        <input
          className="input"
          aria-label={unit ? `${title} (${unit})` : title}
          aria-describedby={noteId}
          aria-invalid={problem !== undefined}
          placeholder={placeholder ?? String(getSettingValue(DEFAULT_SETTINGS, path) ?? '')}
          value={draft ?? saved}
          onChange={(event) => setDraft(event.target.value)}
          onBlur={commitDraft}
          onKeyDown={({ key }) => {
            if (key === 'Enter') commitDraft();
            if (key === 'Escape') setDraft(undefined);
          }}
        />
        {unit && <span className="muted small">{unit}</span>}
      </div>
    </ListRow>
  );
}

export function PriceSetting(): ReactNode {
  return (
    <TextSetting
      path="pricePerMillionTokens"
      title="Price of a million tokens"
      description="What your model charges for input. Used only for the estimate."
      unit="dollars"
      allowsFraction
    />
  );
}
