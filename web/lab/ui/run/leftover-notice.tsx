import { type ReactNode, useEffect, useState } from 'react';
import { FailureNotice } from '../../../app/parts/failure-notice.tsx';
import { Notice } from '../../../app/parts/notice.tsx';
import { useAction } from '../../../app/state/use-action.ts';
import { Leftovers, RUN_LOCK } from '../../run/leftovers.ts';
import type { Target } from '../use-target.ts';

/** For test packs that a provider would not delete, or that a closed tab could not. */
export function LeftoverNotice({ target }: { target: Target }): ReactNode {
  const [state, setState] = useState<'none' | 'left' | 'removed'>('none');
  const { isBusy, error, run } = useAction();
  useEffect(() => {
    // A run in another tab first gets to delete its own.
    void navigator.locks.request(RUN_LOCK, () => {
      if (new Leftovers(target.vaultId).names.length > 0) setState('left');
    });
  }, [target]);
  if (state === 'none') return null;
  if (state === 'removed') return <Notice tone="good" title="The test data is removed" />;
  const remove = async (): Promise<void> => {
    await new Leftovers(target.vaultId).remove(target.place().providers);
    setState('removed');
  };
  return (
    <>
      <Notice tone="warn" title="A run left test data on your providers">
        <p>It is random, and only takes space.</p>
        <div className="actions">
          <button
            type="button"
            className="button small"
            disabled={isBusy}
            onClick={() => run(remove)}
          >
            {isBusy ? 'Removing…' : 'Remove the test data'}
          </button>
        </div>
      </Notice>
      <FailureNotice title="Some test data could not be removed" error={error} />
    </>
  );
}
