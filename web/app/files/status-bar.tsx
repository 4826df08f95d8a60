import { LockKeyhole } from 'lucide-react';
import { lazy, type ReactNode } from 'react';
import { schemeById } from '../../engine/index.ts';
import type { Drive } from '../drive/vault-watch.ts';
import { SIDEBAR_ID } from '../shell/shell.tsx';
import { useStore } from '../state/store.ts';

const Picker = lazy(async () => ({ default: (await import('../protection/picker.tsx')).Picker }));

/** Below the list: what it holds, and how new files are protected. */
export function StatusBar({ drive, children }: { drive: Drive; children?: ReactNode }): ReactNode {
  const { coding, providers } = useStore(drive.state);
  const online = providers.filter(({ fault }) => !fault).length;
  return (
    <div className="status-bar">
      <span role="status">{children}</span>
      <button type="button" className="button quiet sidebar-button" popoverTarget={SIDEBAR_ID}>
        <span className={`provider-dot tone-${online === providers.length ? 'good' : 'warn'}`} />
        {online} of {providers.length} online
      </button>
      <section aria-label="Protection">
        <LockKeyhole size={14} />
        <span className="wide-only">New files: {schemeById(coding.scheme).title}</span>
        <button
          type="button"
          className="button quiet"
          aria-label="Change protection"
          onClick={() => drive.overlays.show((close) => <Picker drive={drive} onClose={close} />)}
        >
          <span className="wide-only">Change</span>
          <span className="narrow-only">Protection</span>
        </button>
      </section>
    </div>
  );
}
