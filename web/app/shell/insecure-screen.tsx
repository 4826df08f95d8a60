import { ShieldOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Screen } from '../parts/screen.tsx';

export function InsecureScreen(): ReactNode {
  return (
    <Screen icon={ShieldOff} title="Strew needs HTTPS">
      <p>
        This page came from <code>{location.host}</code> over plain HTTP. Anyone on the way could
        have changed it to read your files, so the browser withholds the encryption that Strew runs
        on.
      </p>
      <section>
        <h2>On the computer that runs Strew</h2>
        <p>
          Open it at <code>localhost</code> or <code>127.0.0.1</code>, which browsers trust.
        </p>
      </section>
      <section>
        <h2>From another device</h2>
        <p>
          Serve the app and its providers over HTTPS, for example behind a reverse proxy with a
          certificate.
        </p>
      </section>
    </Screen>
  );
}
