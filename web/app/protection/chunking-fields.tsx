import type { ReactNode } from 'react';
import { CHUNK_SIZES, type Chunking } from '../../engine/index.ts';

interface Props {
  chunking: Chunking;
  onChange(chunking: Chunking): void;
}

export function ChunkingFields({ chunking, onChange }: Props): ReactNode {
  const { averageBytes, fixed } = chunking;
  return (
    <div className="chunking-fields">
      <label className="field">
        Chunk size
        <select
          value={averageBytes}
          onChange={({ target }) => onChange({ fixed, averageBytes: Number(target.value) })}
        >
          {CHUNK_SIZES.map((size) => (
            <option key={size} value={size}>
              {fixed ? '' : 'About '}
              {size / 1024} KiB
            </option>
          ))}
        </select>
      </label>
      <label className="check">
        <input
          type="checkbox"
          checked={fixed}
          onChange={({ target }) => onChange({ averageBytes, fixed: target.checked })}
        />
        Fixed-size chunks
      </label>
      <small>
        Smaller chunks find more repeats, but are slower.
        {fixed && ' With fixed ones, an inserted byte makes the rest of its file new.'} Only files
        that are cut alike share chunks.
      </small>
    </div>
  );
}
