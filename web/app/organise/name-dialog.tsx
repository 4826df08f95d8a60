import { type ReactNode, useId, useState } from 'react';
import { messageOf } from '../../engine/index.ts';
import { Dialog } from '../parts/dialog.tsx';
import { useAction } from '../state/use-action.ts';
import { withoutAddresses } from '../words.ts';

interface Props {
  title: string;
  verb: string;
  initial?: string;
  /** Starts with all but the extension selected. */
  isFile?: boolean;
  onName(name: string): Promise<void>;
  onClose(): void;
}

export function NameDialog(props: Props): ReactNode {
  const { title, verb, initial = '', isFile, onName, onClose } = props;
  const [typed, setTyped] = useState(initial);
  const { isBusy, error, run } = useAction();
  const id = useId();
  const name = typed.trim();
  const submit = async (): Promise<void> => {
    if (name.includes('/')) throw new Error('A name cannot hold a slash.');
    if (typed !== initial && name !== initial) await onName(name);
    onClose();
  };
  return (
    <Dialog
      title={title}
      onClose={onClose}
      actions={
        <button type="submit" form={id} className="button primary" disabled={isBusy || !name}>
          {verb}
        </button>
      }
    >
      <form
        id={id}
        className="field"
        onSubmit={(event) => {
          event.preventDefault();
          void run(submit);
        }}
      >
        <label htmlFor={`${id}-name`}>Name</label>
        <input
          id={`${id}-name`}
          value={typed}
          dir="auto"
          // The browser would keep the name among its suggestions.
          autoComplete="off"
          spellCheck={false}
          aria-invalid={error !== undefined}
          aria-describedby={`${id}-error`}
          onChange={({ target }) => setTyped(target.value)}
          onFocus={({ target }) => {
            const dot = isFile ? typed.lastIndexOf('.') : -1;
            if (typed === initial) target.setSelectionRange(0, dot > 0 ? dot : typed.length);
          }}
        />
        {error !== undefined && (
          <small id={`${id}-error`} className="text-bad" role="alert">
            {withoutAddresses(messageOf(error))}
          </small>
        )}
      </form>
    </Dialog>
  );
}
