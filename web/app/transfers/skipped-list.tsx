import type { ReactNode } from 'react';
import type { Skipped } from '../../engine/index.ts';
import { count } from '../../engine/index.ts';
import { Name } from '../files/name.tsx';
import { Notice } from '../parts/notice.tsx';

const MOST_SHOWN = 1000;

export function SkippedList({ skipped }: { skipped: Skipped[] }): ReactNode {
  return (
    <Notice tone="warn" title={`${count(skipped.length, 'item')} could not be stored`}>
      <details open={skipped.length <= 5}>
        <summary>Which, and why</summary>
        <ul className="findings">
          {skipped.slice(0, MOST_SHOWN).map(({ path, cause }) => (
            <li key={path}>
              <Name of={path} />: {cause}
            </li>
          ))}
          {skipped.length > MOST_SHOWN && (
            <li>and {count(skipped.length - MOST_SHOWN, 'other')}</li>
          )}
        </ul>
      </details>
    </Notice>
  );
}
