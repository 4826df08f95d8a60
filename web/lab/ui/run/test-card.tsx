import './run.css';
import { Gauge } from 'lucide-react';
import { type ReactNode, use } from 'react';
import { VaultContext } from '../../../app/drive/use-vault.ts';
import { FailureNotice } from '../../../app/parts/failure-notice.tsx';
import { Notice } from '../../../app/parts/notice.tsx';
import { useLinkWith } from '../../../app/state/address.ts';
import { useStore } from '../../../app/state/store.ts';
import { DEVICE_TEST } from '../../settings.ts';
import { Disclosure } from '../disclosure.tsx';
import type { Lab } from '../lab.ts';
import { useTarget } from '../use-target.ts';
import { Controls } from './controls.tsx';
import { LeftoverNotice } from './leftover-notice.tsx';
import { RunProgress } from './run-progress.tsx';
import { TransferWarning } from './transfer-warning.tsx';

interface Props {
  lab: Lab;
  /** A run that started now would leave the providers out. */
  isOpening: boolean;
}

export function TestCard({ lab, isOpening }: Props): ReactNode {
  const target = useTarget();
  const hasVault = use(VaultContext) !== undefined;
  const state = useStore(lab.state);
  const filesLink = useLinkWith('view', '');
  const test = target ? DEVICE_TEST : { ...DEVICE_TEST, links: [] };
  return (
    <section className="card lab-card" aria-label="Test">
      <div className="lab-heading">
        <div>
          <h1>What limits your transfers?</h1>
          <p>
            {target
              ? 'In about a minute, the lab times this device and the way to each provider. It stores only random test data, and deletes it again.'
              : 'The lab times this device, and shows the bandwidth from which it, and not your connection, holds a transfer back.'}
          </p>
        </div>
        {state.phase === 'idle' && (
          <button
            type="button"
            className="button primary"
            disabled={isOpening}
            onClick={() => lab.run(test, target)}
          >
            <Gauge size={16} />
            Test this device
          </button>
        )}
      </div>
      {!target && hasVault && (
        <Notice tone="info" title="Only coding is measured">
          <p>
            The lab measures providers directly, and a page cannot reach folders or rclone that way.
          </p>
        </Notice>
      )}
      {!hasVault && !isOpening && (
        <Notice tone="info" title="No vault is open, so only coding is measured">
          <p>
            To measure your link and your providers too, <a href={filesLink}>open a vault</a> first.
          </p>
        </Notice>
      )}
      {target && <TransferWarning />}
      {target && state.phase === 'idle' && <LeftoverNotice key={target.vaultId} target={target} />}
      {state.phase !== 'idle' && <RunProgress state={state} onCancel={lab.cancel} />}
      {state.phase === 'idle' && state.wasCancelled && (
        <Notice tone="info" title="The run was cancelled" />
      )}
      {state.phase === 'idle' && (
        <FailureNotice title="The run could not be finished" error={state.error} />
      )}
      {state.phase === 'idle' && !isOpening && (
        <Disclosure title="Custom run" hint="Schemes, layouts, emulated devices and links">
          <Controls lab={lab} target={target} defaults={test} />
        </Disclosure>
      )}
    </section>
  );
}
