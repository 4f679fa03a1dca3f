import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, MouseEvent, ReactNode } from 'react';

interface Props extends ComponentProps<'button'> {
  variant?: 'primary' | 'ghost' | 'destructive';
  icon?: LucideIcon;
  busy?: boolean;
}

export function Button({ variant, icon: Icon, busy, onClick, children, ...rest }: Props): ReactNode {
  function handleClick(event: MouseEvent<HTMLButtonElement>): void {
    // The second click of a double click can arrive before `busy` is rendered.
    const isRepeated = busy !== undefined && event.detail > 1;
    if (busy || isRepeated) event.preventDefault();
    else onClick?.(event);
  }
  return (
    // `busy` does not set `disabled`, because a disabled button loses keyboard focus.
    <button type="button" className={`button ${variant ?? ''}`} aria-busy={busy} onClick={handleClick} {...rest}>
      {busy ? <LoaderCircle className="spinner" /> : Icon && <Icon />}
      {children}
    </button>
  );
}
