import type { ComponentProps, ReactNode } from 'react';

interface Props extends Omit<ComponentProps<'textarea'>, 'onChange' | 'value'> {
  value: string;
  onChange: (value: string) => void;
}

/** Grows with its text. Enter starts a new line, and Ctrl+Enter or Cmd+Enter submits the form. */
export function MultilineInput({ className = '', onChange, ...textarea }: Props): ReactNode {
  return (
    <textarea
      className={`input multiline ${className}`}
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      onKeyDown={(event) => {
        if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        if (textarea.value.trim()) event.currentTarget.form?.requestSubmit();
      }}
      {...textarea}
    />
  );
}
