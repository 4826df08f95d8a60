import { FileKey } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import type { Vault } from '../../engine/index.ts';
import type { KeptKit } from '../access/kept-kit.ts';
import { KitExplanation } from '../drive/kit-dialog.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { linkWith, useAddressPart } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { Step } from './step.tsx';

interface Props {
  vault: Vault;
  keptKit: KeptKit;
  codingError: unknown;
  onDone(): void;
}

export function KitStep({ vault, keptKit, codingError, onDone }: Props): ReactNode {
  const isSaved = useStore(keptKit.unsaved) === undefined;
  const step = useAddressPart('setup');
  // After Back, a reload would otherwise lead to an empty wizard.
  useEffect(() => {
    if (step !== '') location.replace(linkWith('setup', ''));
  }, [step]);
  return (
    <Step name="Recovery kit" title="Your vault is ready. Now save its kit">
      <KitExplanation vault={vault} />
      <FailureNotice
        title="The scheme was not set. Choose it again under Protection"
        error={codingError}
      />
      <div className="actions setup-actions">
        <button
          type="button"
          className={isSaved ? 'button' : 'button primary'}
          onClick={keptKit.save}
        >
          <FileKey size={16} />
          Save the recovery kit
        </button>
        <button
          type="button"
          className={isSaved ? 'button primary' : 'button'}
          disabled={!isSaved}
          onClick={onDone}
        >
          Go to my files
        </button>
      </div>
    </Step>
  );
}
