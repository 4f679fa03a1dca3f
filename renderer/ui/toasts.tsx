import { useEffect, useRef, useState, type ReactNode } from 'react';
import { Notice, type Tone } from './notice.tsx';

interface Toast {
  message: string;
  tone: Tone;
}

const ERROR_DURATION_MS = 12_000;
const DEFAULT_DURATION_MS = 4000;

const toastEvents = new EventTarget();

export function showToast(message: string, tone: Tone = 'success'): void {
  toastEvents.dispatchEvent(new CustomEvent<Toast>('toast', { detail: { message, tone } }));
}

export function Toasts(): ReactNode {
  const [currentToast, setCurrentToast] = useState<Toast>();
  const popoverRef = useRef<HTMLDivElement>(null);

  useEffect(() => {
    const onToast = (event: Event): void => setCurrentToast((event as CustomEvent<Toast>).detail);
    toastEvents.addEventListener('toast', onToast);
    return () => toastEvents.removeEventListener('toast', onToast);
  }, []);

  useEffect(() => {
    if (!currentToast) return undefined;
    // A popover is in the top layer, so it appears above an open dialog.
    popoverRef.current?.showPopover();
    const timer = setTimeout(
      () => setCurrentToast(undefined),
      currentToast.tone === 'danger' ? ERROR_DURATION_MS : DEFAULT_DURATION_MS,
    );
    return () => clearTimeout(timer);
  }, [currentToast]);

  return (
    currentToast && (
      <div ref={popoverRef} popover="auto" className="toast">
        <Notice tone={currentToast.tone}>{currentToast.message}</Notice>
      </div>
    )
  );
}
