import './access.css';
import { toString as drawQrCode } from 'qrcode';
import { type ReactNode, useEffect, useId, useState } from 'react';
import {
  cleanAppAddress,
  MAX_QR_LENGTH,
  offerPairing,
  PAIRING_MINUTES,
  type Pairing,
  pairingWarnings,
  parseProvidersFile,
} from '../../engine/index.ts';
import { createBrowserPlatform } from '../../platform/platform.ts';
import { useVault } from '../drive/use-vault.ts';
import { useHosting } from '../host/use-hosting.ts';
import { appAddress } from '../links/app-address.ts';
import { CopyButton } from '../parts/copy-button.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Notice } from '../parts/notice.tsx';
import { useAction } from '../state/use-action.ts';
import { withoutAddresses } from '../words.ts';

/** A longer link makes so fine a QR code that a camera needs it larger. */
const DENSE_LENGTH = 1200;

interface Offer extends Pairing {
  /** Undefined for a link that is too long for a QR code. */
  picture: string | undefined;
  warnings: string[];
}

/** The link and its code are never on the screen together, so that one photograph is not enough. */
export function PairingDialog({ onClose }: { onClose(): void }): ReactNode {
  const vault = useVault();
  const host = useHosting()?.server;
  const [app, setApp] = useState(
    () => host?.publicAddress ?? parseProvidersFile(vault.recoveryKit()).app ?? appAddress(),
  );
  const [offer, setOffer] = useState<Offer>();
  const [step, setStep] = useState<'start' | 'expired' | 'link' | 'code'>('start');
  const { isBusy, error, run } = useAction();
  const formId = useId();
  useEffect(() => {
    if (!offer) return;
    const timer = setTimeout(() => {
      setOffer(undefined);
      setStep('expired');
    }, offer.expires - Date.now());
    return () => clearTimeout(timer);
  }, [offer]);

  const start = async (): Promise<void> => {
    const address = cleanAppAddress(app);
    const kit = parseProvidersFile(vault.recoveryKit());
    const paired = { kit, hostToken: host?.tokenForDeviceAt(address) };
    const pairing = await offerPairing(await createBrowserPlatform(), paired, address);
    const warnings = pairingWarnings(address, paired, vault.k);
    setOffer({ ...pairing, warnings, picture: await pictureOf(pairing.url) });
    setStep('link');
  };

  const actions = offer ? (
    <button
      type="button"
      className={step === 'link' ? 'button primary' : 'button'}
      onClick={() => setStep(step === 'link' ? 'code' : 'link')}
    >
      {step === 'link' ? 'Show the code' : 'Back to the link'}
    </button>
  ) : (
    <button type="submit" form={formId} className="button primary" aria-disabled={isBusy}>
      {isBusy ? 'Sealing…' : 'Make a link'}
    </button>
  );
  return (
    <Dialog
      isWide
      title="Pair a device"
      closeLabel={step === 'code' ? 'Done' : 'Cancel'}
      actions={actions}
      onClose={onClose}
    >
      {offer && step === 'link' && <LinkStep offer={offer} />}
      {offer && step === 'code' && (
        <>
          <p>
            Type this code on the other device. Let nobody else see it, and never send it with the
            link.
          </p>
          <p className="pairing-code" role="status">
            {offer.code}
          </p>
          {!vault.keyless && <p>The device then asks for your passphrase.</p>}
        </>
      )}
      {!offer && (
        <form
          id={formId}
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            if (!isBusy) void run(start);
          }}
        >
          {step === 'expired' && (
            <Notice tone="info" title="The link has expired">
              <p>Make a new one.</p>
            </Notice>
          )}
          <p>
            You scan a link on the other device, and then type a code there. Together they give it
            your recovery kit. Either alone is of no use.
          </p>
          <label className="field">
            Where the other device finds Strew
            <input
              required
              value={app}
              autoCapitalize="none"
              spellCheck={false}
              onChange={({ target }) => setApp(target.value)}
            />
          </label>
          <FailureNotice title="No link was made" error={error} />
        </form>
      )}
    </Dialog>
  );
}

function LinkStep({ offer: { url, picture, warnings } }: { offer: Offer }): ReactNode {
  return (
    <>
      {warnings.length > 0 && (
        <Notice tone="warn" title="This may not work on another device">
          <p>{withoutAddresses(warnings.join(' '))}</p>
        </Notice>
      )}
      <p>
        {picture
          ? 'Scan this with the other device’s camera, or send it the link.'
          : 'This vault’s kit is too large for a QR code, so send the link to the other device.'}{' '}
        It lasts {PAIRING_MINUTES} minutes.
      </p>
      {picture && (
        <img
          className={url.length > DENSE_LENGTH ? 'pairing-picture dense' : 'pairing-picture'}
          src={picture}
          alt="The link as a QR code"
        />
      )}
      <div className="pairing-link field">
        <input readOnly aria-label="Link" value={url} onFocus={({ target }) => target.select()} />
        <CopyButton text={url} label="Copy link" className="" />
      </div>
    </>
  );
}

async function pictureOf(url: string): Promise<string | undefined> {
  if (url.length > MAX_QR_LENGTH) return undefined;
  const svg = await drawQrCode(url, { type: 'svg', errorCorrectionLevel: 'L' });
  return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}
