import { type ReactNode, useEffect, useRef } from 'react';
import { formatDuration } from '../../../engine/util/index.ts';
import type { RunState } from '../lab.ts';

interface Props {
  state: Exclude<RunState, { phase: 'idle' }>;
  onCancel(): void;
}

export function RunProgress({ state, onCancel }: Props): ReactNode {
  const isCleaning = state.phase === 'cleaning';
  const frame = useRef<HTMLDivElement>(null);
  // The button that had the focus is gone, so this frame takes the focus.
  useEffect(() => frame.current?.focus(), []);
  return (
    <div className="lab-progress" ref={frame} tabIndex={-1}>
      <p>
        <strong role="status">{isCleaning ? 'Cleaning up' : 'Measuring'}</strong>
        {!isCleaning && ` · ${state.step} · about ${formatDuration(state.secondsLeft)} left`}
      </p>
      <button type="button" className="button small" disabled={isCleaning} onClick={onCancel}>
        Cancel
      </button>
      <progress aria-label="Progress" value={state.fraction} />
      <small>
        Keep this tab in front and the device otherwise idle. Results appear at the end.
      </small>
    </div>
  );
}
