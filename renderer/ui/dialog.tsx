import { X } from 'lucide-react';
import { useId, useLayoutEffect, useRef, type ReactNode } from 'react';
import { Button } from './button.tsx';

interface Props {
  title: ReactNode;
  size?: 'wide' | 'full';
  footer?: ReactNode;
  onClose: () => void;
  children: ReactNode;
}

/** A modal dialog that is open while mounted. The browser traps focus, and restores it on close. */
export function Dialog({ title, size, footer, onClose, children }: Props): ReactNode {
  const dialogRef = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = dialogRef.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);

  return (
    <dialog ref={dialogRef} className={size} aria-labelledby={titleId} onCancel={onClose}>
      <header className="row">
        <h2 id={titleId} className="grow row" tabIndex={-1}>
          {title}
        </h2>
        <Button variant="ghost" icon={X} aria-label="Close" onClick={onClose} />
      </header>
      <div className="dialog-body stack">{children}</div>
      {footer && <footer className="row">{footer}</footer>}
    </dialog>
  );
}

interface ConfirmProps extends Pick<Props, 'title' | 'onClose' | 'children'> {
  confirmLabel: string;
  destructive?: boolean;
  busy: boolean;
  disabled?: boolean;
  size?: 'wide';
  onConfirm: () => void;
}

export function ConfirmDialog({
  confirmLabel,
  destructive,
  busy,
  disabled,
  onConfirm,
  ...dialog
}: ConfirmProps): ReactNode {
  const footer = (
    <>
      <Button onClick={dialog.onClose}>Cancel</Button>
      <Button variant={destructive ? 'destructive' : 'primary'} busy={busy} disabled={disabled} onClick={onConfirm}>
        {confirmLabel}
      </Button>
    </>
  );
  return <Dialog {...dialog} footer={footer} />;
}
