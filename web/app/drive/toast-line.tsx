import { X } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { count, formatDuration } from '../../engine/index.ts';
import { useCommandKeys } from '../list/keys.ts';
import { Cause } from '../parts/cause.tsx';
import { IconButton } from '../parts/icon-button.tsx';
import type { Toast } from '../state/overlays.ts';
import { type Store, useStore } from '../state/store.ts';
import { useLeaveWarning } from '../state/use-leave-warning.ts';

const SHOWN_MS = 12_000;

export function ToastLine({ store }: { store: Store<Toast | undefined> }): ReactNode {
  const toast = useStore(store);
  const hasFailed = toast?.error !== undefined;
  useEffect(() => {
    if (!toast || toast.cancel || hasFailed) return;
    const timer = setTimeout(() => store.set(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [store, toast, hasFailed]);
  useLeaveWarning(toast?.cancel !== undefined);
  useCommandKeys(toast?.undo ? [{ keys: ['Mod+Z'], run: toast.undo }] : []);
  return (
    // A live region is read out only if it was there before its text.
    <div className="toast-place" aria-live="polite">
      {toast && (
        <div className={hasFailed ? 'toast failed' : 'toast'} role={hasFailed ? 'alert' : 'status'}>
          <div>
            <strong>{toast.text}</strong>
            {toast.progress && <Progress {...toast.progress} />}
            {hasFailed && <Cause error={toast.error} />}
          </div>
          {toast.undo && (
            <button type="button" className="button small" onClick={toast.undo}>
              Undo
            </button>
          )}
          {toast.cancel ? (
            <button type="button" className="button small" onClick={toast.cancel}>
              Stop
            </button>
          ) : (
            <IconButton
              icon={X}
              label="Dismiss this message"
              onClick={() => store.set(undefined)}
            />
          )}
        </div>
      )}
    </div>
  );
}

function Progress({ done, total, perSecond }: NonNullable<Toast['progress']>): ReactNode {
  return (
    <div className="toast-progress">
      <small>
        {done.toLocaleString('en-US')} of {count(total, 'item')}
        {perSecond && ` · ${formatDuration((total - done) / perSecond)} left`}
      </small>
      <progress aria-label="Progress" value={done / total} />
    </div>
  );
}
