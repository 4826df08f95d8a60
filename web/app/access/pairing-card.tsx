import { Smartphone } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';

const PairingDialog = lazy(async () => ({
  default: (await import('./pairing-dialog.tsx')).PairingDialog,
}));

export function PairingCard(): ReactNode {
  const [isPairing, setPairing] = useState(false);
  return (
    <section className="card side-card" aria-label="Other devices">
      <h2>Other devices</h2>
      <p>Open this vault on a phone or in another browser, with no file to carry.</p>
      <div className="actions">
        <button type="button" className="button" onClick={() => setPairing(true)}>
          <Smartphone size={16} />
          Pair a device
        </button>
      </div>
      <Suspense>{isPairing && <PairingDialog onClose={() => setPairing(false)} />}</Suspense>
    </section>
  );
}
