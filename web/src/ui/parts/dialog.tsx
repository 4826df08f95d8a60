import './dialog.css';
import { type ReactNode, useId, useLayoutEffect, useRef } from 'react';

interface Props {
  title: ReactNode;
  isWide?: boolean;
  /** The buttons that follow Cancel. */
  actions: ReactNode;
  children: ReactNode;
  onClose(): void;
}

/** Modal for as long as it is rendered. */
export function Dialog({ title, isWide, actions, children, onClose }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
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
          Cancel
        </button>
        {actions}
      </div>
    </dialog>
  );
}
