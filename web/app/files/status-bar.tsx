import { LockKeyhole } from 'lucide-react';
import { lazy, type ReactNode } from 'react';
import { schemeById } from '../../engine/index.ts';
import { useVaultStatus } from '../drive/use-vault.ts';
import { SIDEBAR_ID } from '../shell/shell.tsx';
import { useOverlays } from '../state/overlays.ts';

const Picker = lazy(async () => ({ default: (await import('../protection/picker.tsx')).Picker }));

/** Below the list: what it holds, and how new files are protected. */
export function StatusBar({ children }: { children?: ReactNode }): ReactNode {
  const overlays = useOverlays();
  const { coding, providers } = useVaultStatus();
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
          onClick={() => overlays.show((close) => <Picker onClose={close} />)}
        >
          <span className="wide-only">Change</span>
          <span className="narrow-only">Protection</span>
        </button>
      </section>
    </div>
  );
}
