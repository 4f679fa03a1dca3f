import { type ReactNode, useId, type ComponentProps } from 'react';

interface FormProps {
  /** A row of fields with a button after them, or a stack. */
  layout?: 'row' | 'stack';
  onSubmit: () => void;
  children: ReactNode;
}

export function Form({ layout = 'row', onSubmit, children }: FormProps): ReactNode {
  return (
    <form
      className={layout}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}

interface FieldProps extends Omit<ComponentProps<'input'>, 'onChange'> {
  label: string;
  onChange: (value: string) => void;
}

export function Field({ label, onChange, ...input }: FieldProps): ReactNode {
  const id = useId();
  return (
    <div className="field grow">
      <label htmlFor={id}>{label}</label>
      <input id={id} className="input" onChange={(event) => onChange(event.target.value)} {...input} />
    </div>
  );
}

interface SwitchProps {
  label: string;
  /** Undefined shows the indeterminate state. */
  checked: boolean | undefined;
  disabled?: boolean;
  onChange: (checked: boolean) => void;
}

export function Switch({ label, checked, disabled, onChange }: SwitchProps): ReactNode {
  return (
    <input
      type="checkbox"
      // ARIA has a mixed state only for a checkbox.
      role={checked === undefined ? undefined : 'switch'}
      ref={(input) => {
        if (input) input.indeterminate = checked === undefined;
      }}
      className="switch"
      aria-label={label}
      aria-checked={checked}
      checked={checked ?? false}
      disabled={disabled}
      onChange={(event) => onChange(event.target.checked)}
    />
  );
}

interface SegmentedControlProps<Value extends string> {
  label: string;
  options: Record<Value, string>;
  value: Value;
  onChange: (value: Value) => void;
}

export function SegmentedControl<Value extends string>({
  label,
  options,
  value,
  onChange,
}: SegmentedControlProps<Value>): ReactNode {
  const groupName = useId();
  return (
    <div role="radiogroup" aria-label={label} className="segmented">
      {(Object.keys(options) as Value[]).map((option) => (
        <label key={option}>
          <input type="radio" name={groupName} checked={option === value} onChange={() => onChange(option)} />
          {options[option]}
        </label>
      ))}
    </div>
  );
}
