import { LockKeyhole } from 'lucide-react';
import { lazy, type ReactNode } from 'react';
import { schemeById } from '../../engine/index.ts';
import type { Drive } from '../drive/drive.ts';
import { useStore } from '../state/store.ts';

const Picker = lazy(async () => ({ default: (await import('../protection/picker.tsx')).Picker }));

/** Below the list: what it holds, and how new files are protected. */
export function StatusBar({ drive, children }: { drive: Drive; children?: ReactNode }): ReactNode {
  const { coding } = useStore(drive.state);
  return (
    <div className="status-bar">
      <span role="status">{children}</span>
      <section aria-label="Protection">
        <LockKeyhole size={14} />
        <span>
          <span className="unseen-on-phones">New files: </span>
          {schemeById(coding.scheme).title}
        </span>
        <button
          type="button"
          className="button quiet"
          aria-label="Change protection"
          onClick={() => drive.overlays.show((close) => <Picker drive={drive} onClose={close} />)}
        >
          Change
        </button>
      </section>
    </div>
  );
}
