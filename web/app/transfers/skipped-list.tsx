import { type ReactNode, useState } from 'react';
import type { Skipped } from '../../engine/index.ts';
import { count } from '../../engine/index.ts';
import { Name } from '../files/name.tsx';
import { Notice } from '../parts/notice.tsx';

const MOST_UNFOLDED = 5;
const SHOWN_AT_ONCE = 500;

export function SkippedList({ skipped }: { skipped: Skipped[] }): ReactNode {
  return (
    <Notice tone="warn" title={`${count(skipped.length, 'item')} could not be stored`}>
      <PathList summary="Which, and why" items={skipped} />
    </Notice>
  );
}

interface Props {
  summary: string;
  items: { path: string; cause: string | undefined }[];
}

export function PathList({ summary, items }: Props): ReactNode {
  const [shown, setShown] = useState(SHOWN_AT_ONCE);
  return (
    <details className="path-list" open={items.length <= MOST_UNFOLDED}>
      <summary>{summary}</summary>
      <ul className="findings">
        {items.slice(0, shown).map(({ path, cause }) => (
          <li key={path}>
            <Name of={path} />
            {cause && `: ${cause}`}
          </li>
        ))}
      </ul>
      {items.length > shown && (
        <button type="button" className="button small" onClick={() => setShown(2 * shown)}>
          Show more of the {count(items.length - shown, 'other')}
        </button>
      )}
    </details>
  );
}
