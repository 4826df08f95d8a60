import { Link2Off, Smartphone } from 'lucide-react';
import { type ReactNode, useEffect, useId, useState } from 'react';
import { acceptPairing, checkPairingLink, messageOf } from '../../engine/index.ts';
import { createBrowserPlatform } from '../../platform/platform.ts';
import { takeHostToken } from '../host/host-link.ts';
import { Screen } from '../parts/screen.tsx';
import type { Lifetime } from '../state/remembered.ts';
import { useAction } from '../state/use-action.ts';
import type { Access } from './access.ts';
import { RememberField } from './remember-field.tsx';

interface Props {
  access: Access;
  /** What follows "#pair=" in the link. */
  offer: string;
}

/** The new device's side of pairing. */
export function PairingScreen({ access, offer }: Props): ReactNode {
  const url = `#pair=${offer}`;
  const [hasOtherVault] = useState(access.remembersVault);
  const [keepOn, setKeepOn] = useState<Lifetime>(hasOtherVault ? 'tab' : 'device');
  const [code, setCode] = useState('');
  const [flaw, setFlaw] = useState<unknown>();
  const { isBusy, error, run } = useAction();
  const refusalId = useId();
  useEffect(() => void checkPairingLink(url).catch(setFlaw), [url]);
  const pair = async (): Promise<void> => {
    const { kit, hostToken } = await acceptPairing(await createBrowserPlatform(), url, code);
    if (hostToken) takeHostToken(hostToken, keepOn);
    access.openKit(kit, keepOn);
  };
  if (flaw !== undefined) {
    return (
      <Screen icon={Link2Off} title="This link cannot be used">
        <p role="alert">{messageOf(flaw)}</p>
        <div className="actions">
          <a className="button" href={location.pathname}>
            Go to Strew
          </a>
        </div>
      </Screen>
    );
  }
  return (
    <Screen icon={Smartphone} title="Pair this device">
      <p>On the device that showed you this link, go on to the code, and type it here.</p>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!isBusy) void run(pair);
        }}
      >
        <label className="field">
          Code
          <input
            required
            value={code}
            placeholder="XXXX-XXXX-XXXX-XXXX"
            autoComplete="off"
            autoCorrect="off"
            autoCapitalize="characters"
            spellCheck={false}
            readOnly={isBusy}
            aria-invalid={error !== undefined}
            aria-describedby={error === undefined ? undefined : refusalId}
            onChange={({ target }) => setCode(target.value)}
          />
        </label>
        {error !== undefined && (
          <p id={refusalId} className="text-bad" role="alert">
            {messageOf(error)}
          </p>
        )}
        <RememberField
          label={`Remember the vault on this device${hasOtherVault ? ', in place of the one that it remembers' : ''}`}
          keepOn={keepOn}
          onChange={setKeepOn}
        />
        <div className="actions">
          <button type="submit" className="button primary" aria-disabled={isBusy}>
            {isBusy ? 'Checking…' : 'Pair'}
          </button>
          <a className="button" href={location.pathname}>
            Cancel
          </a>
        </div>
      </form>
    </Screen>
  );
}
