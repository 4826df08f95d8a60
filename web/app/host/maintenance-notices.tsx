import { lazy, type ReactNode, Suspense, useEffect, useState } from 'react';
import { useHosting } from './use-hosting.ts';

/** The first screen comes first. */
const OFFER_AFTER_MS = 3000;

// Offline, a notice that cannot load must not take the page with it.
const nothing = { default: (): ReactNode => null };
const HostNotices = lazy(() =>
  import('./host-notices.tsx').then(
    (it) => ({ default: it.HostNotices }),
    () => nothing,
  ),
);
const CheckOffer = lazy(() =>
  import('./check-offer.tsx').then(
    (it) => ({ default: it.CheckOffer }),
    () => nothing,
  ),
);

/** The host's alerts or, with no host, the offer of a check that is due. */
export function MaintenanceNotices(): ReactNode {
  const hosting = useHosting();
  const [isSettled, setSettled] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setSettled, OFFER_AFTER_MS, true);
    return () => clearTimeout(timer);
  }, []);
  return (
    <Suspense>{hosting ? <HostNotices hosting={hosting} /> : isSettled && <CheckOffer />}</Suspense>
  );
}
