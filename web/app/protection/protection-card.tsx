import './protection.css';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import { describeCoding, schemeById } from '../../engine/index.ts';
import { useVaultStatus } from '../drive/use-vault.ts';
import { CrashGuard } from '../parts/crash-guard.tsx';
import { formatFactor } from '../words.ts';
import { ReadModeField } from './read-mode-field.tsx';
import { SharePicture } from './share-picture.tsx';

const Picker = lazy(async () => ({ default: (await import('./picker.tsx')).Picker }));

export function ProtectionCard(): ReactNode {
  const { coding } = useVaultStatus();
  const [isPicking, setPicking] = useState(false);
  const { roles, storageFactor } = describeCoding(coding);
  return (
    <section className="card side-card" aria-label="Protection">
      <div className="card-heading">
        <h2>Protection</h2>
        <button
          type="button"
          className="button quiet"
          aria-label="Change protection"
          onClick={() => setPicking(true)}
        >
          Change
        </button>
      </div>
      <div className="protection-now">
        <strong>{schemeById(coding.scheme).title}</strong>
        <SharePicture roles={roles} />
        <p>
          New files take {formatFactor(storageFactor)} their size. Any {roles.length - coding.r} of
          their {roles.length} shares bring them back.
        </p>
      </div>
      <ReadModeField />
      {isPicking && (
        <CrashGuard>
          <Suspense>
            <Picker onClose={() => setPicking(false)} />
          </Suspense>
        </CrashGuard>
      )}
    </section>
  );
}
