import { lazy, type ReactNode, Suspense } from 'react';
import { Access } from '../access/access.ts';
import { CrashGuard } from '../parts/crash-guard.tsx';
import { useAddressPart } from '../state/address.ts';
import { App } from './app.tsx';

const VisitPage = lazy(async () => ({
  default: (await import('../links/visit-page.tsx')).VisitPage,
}));

let access: Access | undefined;

/** A share link gets a page of its own, which touches no vault that this browser may know. */
export function Entrance(): ReactNode {
  const ticket = useAddressPart('link');
  if (ticket === '') {
    access ??= new Access();
    return <App access={access} />;
  }
  return (
    <CrashGuard key={ticket}>
      <Suspense>
        <VisitPage ticket={ticket} />
      </Suspense>
    </CrashGuard>
  );
}
