import { type ReactNode, useCallback, useState } from 'react';
import { messageOf } from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import { useAction } from '../state/use-action.ts';
import { withoutAddresses } from '../words.ts';

export function CompressionCard(): ReactNode {
  const { compression } = useVault();
  const { value: stored } = useFromVault(useCallback(() => compression.get(), [compression]));
  const [requested, setRequested] = useState<boolean>();
  const { error, run } = useAction();
  const choose = async (isOn: boolean): Promise<void> => {
    setRequested(isOn);
    await run(() => compression.set(isOn));
    setRequested((latest) => (latest === isOn ? undefined : latest));
  };
  return (
    <section className="card side-card" aria-label="Compression">
      <h2>Compression</h2>
      <label className="check">
        <input
          type="checkbox"
          checked={requested ?? stored ?? true}
          disabled={stored === undefined}
          onChange={({ target }) => choose(target.checked)}
        />
        <span>Compress new files</span>
      </label>
      <small>
        Text and documents then take less room and upload sooner. Providers cannot read them either
        way, but can tell how well they compressed. It holds on every device.
      </small>
      {error !== undefined && (
        <small className="text-bad" role="alert">
          {withoutAddresses(messageOf(error))}
        </small>
      )}
    </section>
  );
}
