import { Link2Off, Plus, Vault } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Dialog } from '../parts/dialog.tsx';
import { Screen } from '../parts/screen.tsx';
import { linkWith } from '../state/address.ts';
import type { Lifetime } from '../state/remembered.ts';
import type { Access } from './access.ts';
import { KitButton } from './kit-button.tsx';
import { RememberField } from './remember-field.tsx';

interface Props {
  access: Access;
  isSecretRefused: boolean;
}

export function WelcomeScreen({ access, isSecretRefused }: Props): ReactNode {
  const [keepOn, setKeepOn] = useState<Lifetime>('tab');
  const [isAsking, setAsking] = useState(false);
  const forget = (): void => {
    setAsking(false);
    access.leave();
  };
  return (
    <Screen
      icon={isSecretRefused ? Link2Off : Vault}
      title={isSecretRefused ? 'This link’s secret is wrong' : 'Open your vault'}
    >
      <p>
        {isSecretRefused
          ? 'The link may have been cut short, or it belongs to another data folder.'
          : 'Strew spreads your files over several storage providers, so that none can read them and some may vanish.'}
      </p>
      {access.remembersVault && !isSecretRefused && (
        <section>
          <h2>This browser remembers a vault</h2>
          <p>
            Another one that you have it remember takes its place. You then need this one’s kit to
            come back.
          </p>
          <div className="actions">
            <button type="button" className="button" onClick={access.retry}>
              Go back to it
            </button>
            <button type="button" className="button" onClick={() => setAsking(true)}>
              Forget it…
            </button>
          </div>
          {isAsking && (
            <Dialog
              title="Forget this vault?"
              onClose={() => setAsking(false)}
              actions={
                <button type="button" className="button danger" onClick={forget}>
                  Forget the vault
                </button>
              }
            >
              <p>
                This browser forgets its recovery kit, and the vault closes in every tab. Your files
                stay at their providers, but without a saved kit or another device you cannot open
                them again.
              </p>
            </Dialog>
          )}
        </section>
      )}
      <section>
        <h2>Trying Strew on this computer?</h2>
        <p>
          Open the whole link that <code>npm start</code> or <code>strew up</code> printed. The part
          from <code>#secret=</code> on is what lets you in.
        </p>
      </section>
      <section>
        <h2>Have a recovery kit?</h2>
        <p>
          It is read here in the browser. A providers file works too. If the vault is open on
          another device, you need no file: choose Pair a device in its Settings.
        </p>
        <RememberField label="Remember it on this device" keepOn={keepOn} onChange={setKeepOn} />
        <KitButton
          label="Open a recovery kit"
          isPrimary
          onKit={(kit) => access.openKit(kit, keepOn)}
        />
      </section>
      <section>
        <h2>Starting afresh?</h2>
        <p>
          Bring two or more servers or buckets. Folders and rclone remotes need the link that{' '}
          <code>strew serve</code> prints.
        </p>
        <a className="button" href={linkWith('setup', 'new')}>
          <Plus size={16} />
          Set up a new vault
        </a>
      </section>
    </Screen>
  );
}
