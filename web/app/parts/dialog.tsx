import './dialog.css';
import { type ReactNode, useId, useLayoutEffect, useRef } from 'react';

interface Props {
  title: ReactNode;
  isWide?: boolean;
  /** The buttons that follow Cancel. */
  actions?: ReactNode;
  /** Cancel's label, where there is nothing to cancel. */
  closeLabel?: string;
  children: ReactNode;
  onClose(): void;
}

/** Modal for as long as it is rendered. The focus starts on what is marked `data-focus-first`. */
export function Dialog(props: Props): ReactNode {
  const { title, isWide, actions, closeLabel = 'Cancel', children, onClose } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>('[data-focus-first]')?.focus();
    // Closing while it is still in the page gives the focus back to what opened it.
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      className={isWide ? 'dialog wide' : 'dialog'}
      aria-labelledby={titleId}
      onClose={onClose}
    >
      <h2 id={titleId}>{title}</h2>
      <div className="dialog-body">{children}</div>
      <div className="dialog-actions actions">
        <button type="button" className="button" onClick={onClose}>
          {closeLabel}
        </button>
        {actions}
      </div>
    </dialog>
  );
}
