import { type ReactNode, useCallback, useState } from 'react';
import { count, DAY_MS, type Vault } from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import { useMaintenance } from '../health/maintenance.ts';
import { Notice } from '../parts/notice.tsx';
import { linkWith } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { useLasting } from '../state/use-lasting.ts';

const SAMPLE_DUE_DAYS = 7;
/** Over a month, so that a vault with a host elsewhere is never due. */
const FULL_DUE_DAYS = 35;

interface Due {
  depth: 'quick' | 'full';
  days: number;
}

/** Says which check is due. It lasts as long as the vault is open. */
class DueChecks {
  isDismissed = false;
  readonly #vault: Vault;
  #beganAt: Promise<number | undefined> | undefined;

  constructor(vault: Vault) {
    this.#vault = vault;
  }

  async find(): Promise<Due | undefined> {
    const last = await this.#vault.lastVerify();
    if (last?.fullTime === undefined) this.#beganAt ??= this.#vault.history.since();
    const fullTime = last?.fullTime ?? (await this.#beganAt);
    if (fullTime === undefined) return undefined;
    const daysSince = (time: number): number => Math.floor((Date.now() - time) / DAY_MS);
    const [full, any] = [daysSince(fullTime), daysSince(last?.time ?? fullTime)];
    if (full >= FULL_DUE_DAYS) return { depth: 'full', days: full };
    return any >= SAMPLE_DUE_DAYS ? { depth: 'quick', days: any } : undefined;
  }
}

export function CheckOffer(): ReactNode {
  const checks = useLasting(DueChecks, useVault());
  const maintenance = useMaintenance();
  const task = useStore(maintenance.task);
  const due = useFromVault(useCallback(() => checks.find(), [checks])).value;
  const [isDismissed, setDismissed] = useState(checks.isDismissed);
  if (!due || task || isDismissed) return null;
  const onClick = (): void => {
    checks.isDismissed = true;
    setDismissed(true);
  };
  const isFull = due.depth === 'full';
  const check = (): void => {
    location.assign(linkWith('view', 'health'));
    void maintenance.verify(due.depth);
  };
  return (
    <Notice tone="info" title="A check is due" dismiss={{ label: 'Not now', onClick }}>
      <p>
        The vault has not been {isFull ? 'read in full' : 'checked'} for {count(due.days, 'day')}.{' '}
        <code>strew serve</code> would do it for you.
      </p>
      <button type="button" className="button small primary" onClick={check}>
        {isFull ? 'Read everything now' : 'Check a sample now'}
      </button>
    </Notice>
  );
}
