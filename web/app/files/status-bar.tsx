import { LockKeyhole } from 'lucide-react';
import { lazy, type ReactNode } from 'react';
import { schemeById } from '../../engine/index.ts';
import { useVaultStatus } from '../drive/use-vault.ts';
import { useSafety } from '../health/use-safety.ts';
import { SIDEBAR_ID } from '../shell/shell.tsx';
import { useOverlays } from '../state/overlays.ts';

const Picker = lazy(async () => ({ default: (await import('../protection/picker.tsx')).Picker }));

/** For a phone, where the sidebar that says more is hidden. */
const SAFETY_WORDS = { good: 'All is well', warn: 'Needs attention', bad: 'Not all readable' };

/** Below the list: what it holds, and how new files are protected. */
export function StatusBar({ children }: { children?: ReactNode }): ReactNode {
  const overlays = useOverlays();
  const { coding } = useVaultStatus();
  const { value: safety, error } = useSafety();
  return (
    <div className="status-bar">
      <span role="status">{children}</span>
      <button type="button" className="button quiet sidebar-button" popoverTarget={SIDEBAR_ID}>
        <span className={`provider-dot tone-${safety?.tone ?? 'plain'}`} />
        {safety ? SAFETY_WORDS[safety.tone] : error ? 'Safety unknown' : 'Checking…'}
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
