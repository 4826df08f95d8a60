import { ShieldOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Screen } from '../parts/screen.tsx';

/** A policy in the page itself cannot forbid framing, so the app declines to run in a frame. */
export function FramedScreen(): ReactNode {
  return (
    <Screen icon={ShieldOff} title="Strew does not run inside another page">
      <p>
        The page around it could trick you into a click. Open{' '}
        <code>{location.origin + location.pathname}</code> in a tab of its own.
      </p>
    </Screen>
  );
}
