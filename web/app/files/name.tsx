import type { ReactNode } from 'react';
import { legibleName } from '../../engine/index.ts';

/** A name or a path, as text that cannot reorder what is around it. */
export function Name({ of, hasTitle }: { of: string; hasTitle?: boolean }): ReactNode {
  const text = legibleName(of);
  return <bdi title={hasTitle ? text : undefined}>{text}</bdi>;
}
