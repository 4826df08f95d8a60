import type { ReactNode } from 'react';
import { count } from '../../engine/index.ts';
import { Cause } from '../parts/cause.tsx';
import { Notice } from '../parts/notice.tsx';
import { lossOf } from '../words.ts';
import type { Pause } from './transfer.ts';

export function PauseNotice({ pause: { shortfall, lowering } }: { pause: Pause }): ReactNode {
  const awaited = navigator.onLine ? 'providers are' : 'the network is';
  return (
    <Notice tone="warn" title={`The upload goes on by itself when ${awaited} back`}>
      <Cause error={shortfall} />
      {lowering && (
        <>
          <p>
            You can go on without them. These files then lack the missing shares, and survive{' '}
            {lowering.survives > 0 ? `only ${lossOf(lowering.survives)}` : 'no further loss'}.
          </p>
          <button type="button" className="button small" onClick={lowering.apply}>
            Store on {count(lowering.threshold, 'provider')}
          </button>
        </>
      )}
    </Notice>
  );
}
