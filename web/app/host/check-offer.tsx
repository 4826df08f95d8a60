import { lazy, type ReactNode, useCallback, useState } from 'react';
import { DAY_MS, type Vault } from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import { SAMPLE_DUE_DAYS } from '../health/safety.ts';
import { useLasting } from '../state/use-lasting.ts';
import type { Due } from './due-notice.tsx';

/** Over a month, so that a vault with a host elsewhere is never due. */
const FULL_DUE_DAYS = 35;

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

/** Only with it come the tasks of the health page. */
const DueNotice = lazy(async () => ({ default: (await import('./due-notice.tsx')).DueNotice }));

export function CheckOffer(): ReactNode {
  const checks = useLasting(DueChecks, useVault());
  const due = useFromVault(useCallback(() => checks.find(), [checks])).value;
  const [isDismissed, setDismissed] = useState(checks.isDismissed);
  if (!due || isDismissed) return null;
  const dismiss = (): void => {
    checks.isDismissed = true;
    setDismissed(true);
  };
  return <DueNotice due={due} onDismiss={dismiss} />;
}
