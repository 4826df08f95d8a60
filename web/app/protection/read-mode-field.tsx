import { type ReactNode, useId } from 'react';
import { READ_MODES, type ReadMode } from '../../engine/index.ts';
import { useStore } from '../state/store.ts';
import { useDownloads } from '../transfers/vault-downloads.ts';

export const READ_MODE_WORDS: Record<ReadMode, { name: string; effect: string }> = {
  hedged: {
    name: 'The fastest providers (hedged)',
    effect: 'Asks one more when one of them lags.',
  },
  plain: {
    name: 'The first providers (plain)',
    effect: 'Fetches the least, but waits for a slow provider.',
  },
  greedy: {
    name: 'All providers at once (greedy)',
    effect: 'Uses the first shares to arrive. Costs more traffic.',
  },
  degraded: {
    name: 'The last providers (degraded)',
    effect: 'Reads as if the first ones were lost, to try out recovery.',
  },
};

export function ReadModeField(): ReactNode {
  const downloads = useDownloads();
  const mode = useStore(downloads.readMode);
  const id = useId();
  return (
    <div className="field read-mode">
      <label htmlFor={id}>Read from</label>
      <select
        id={id}
        value={mode}
        aria-describedby={`${id}-effect`}
        onChange={({ target }) => downloads.setReadMode(target.value as ReadMode)}
      >
        {READ_MODES.map((it) => (
          <option key={it} value={it}>
            {READ_MODE_WORDS[it].name}
          </option>
        ))}
      </select>
      <small id={`${id}-effect`}>{READ_MODE_WORDS[mode].effect}</small>
    </div>
  );
}
