import './retention.css';
import { type ReactNode, useCallback, useId, useState } from 'react';
import { count, messageOf } from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import { useAction } from '../state/use-action.ts';
import { withoutAddresses } from '../words.ts';

const LABELS = {
  trashDays: 'Keep the trash',
  versionDays: 'Keep earlier versions',
  historyDays: 'Keep history',
};
const USUAL_DAYS = [7, 30, 90, 180, 365];

/** A setting of the vault, so it holds on every device. */
export function RetentionField({ of }: { of: keyof typeof LABELS }): ReactNode {
  const { retention } = useVault();
  const { value: stored } = useFromVault(useCallback(() => retention.get(), [retention]));
  const [request, setRequest] = useState<{ days: number | null }>();
  const { error, run } = useAction();
  const id = useId();
  const days = request ? request.days : stored?.[of];
  // The command line can set any number.
  const options = [...new Set([...USUAL_DAYS, days ?? []].flat())].sort((a, b) => a - b);
  const choose = async (chosen: number | null): Promise<void> => {
    const mine = { days: chosen };
    setRequest(mine);
    await run(() => retention.set({ [of]: chosen }));
    setRequest((latest) => (latest === mine ? undefined : latest));
  };
  return (
    <div className="field retention">
      <label htmlFor={id}>{LABELS[of]}</label>
      <select
        id={id}
        value={days ?? ''}
        disabled={days === undefined}
        onChange={({ target }) => choose(target.value === '' ? null : Number(target.value))}
      >
        {options.map((it) => (
          <option key={it} value={it}>
            for {count(it, 'day')}
          </option>
        ))}
        {days === undefined ? (
          <option value="">…</option>
        ) : (
          of !== 'historyDays' && <option value="">for ever</option>
        )}
      </select>
      {error !== undefined && (
        <small className="text-bad" role="alert">
          {withoutAddresses(messageOf(error))}
        </small>
      )}
    </div>
  );
}
