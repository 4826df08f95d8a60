import { Dialog } from '../parts/dialog.tsx';
import type { Overlays } from '../state/overlays.ts';
import { withoutAddresses } from '../words.ts';

/** Whether a repair may fill these wholly empty providers. Undefined if the user cancels it. */
export function askToRefill(
  overlays: Overlays,
  labels: readonly string[],
  signal: AbortSignal | undefined,
): Promise<boolean | undefined> {
  const names = new Intl.ListFormat('en-GB').format(labels.map(withoutAddresses));
  const title = (
    <>
      <bdi>{names}</bdi> {labels.length === 1 ? 'is' : 'are'} empty
    </>
  );
  return overlays.ask<boolean>(
    (answer) => (
      <Dialog
        title={title}
        onClose={() => answer(undefined)}
        actions={
          <>
            <button type="button" className="button" onClick={() => answer(false)}>
              Repair the rest
            </button>
            <button type="button" className="button primary" onClick={() => answer(true)}>
              Refill and repair
            </button>
          </>
        }
      >
        <p>
          A provider also looks empty while its disk is not mounted. Filling it then would put your
          data on the wrong disk, so mount it first.
        </p>
        <p>If it was wiped, or has a new disk, refill it from the other providers.</p>
      </Dialog>
    ),
    signal,
  );
}
