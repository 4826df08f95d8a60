import type { Overlays } from '../state/overlays.ts';
import { Dialog } from './dialog.tsx';

/** Asks before something that is hard or impossible to undo. */
export async function confirm(
  overlays: Overlays,
  title: string,
  verb: string,
  effect: string,
): Promise<boolean> {
  const isSure = await overlays.ask<boolean>((answer) => (
    <Dialog
      title={title}
      onClose={() => answer(false)}
      actions={
        <button type="button" className="button danger" onClick={() => answer(true)}>
          {verb}
        </button>
      }
    >
      <p>{effect}</p>
    </Dialog>
  ));
  return isSure === true;
}
