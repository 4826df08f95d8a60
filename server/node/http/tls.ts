import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createSecureContext, type Server } from 'node:tls';
import { messageOf, StrewError } from '../../../web/engine/errors.ts';
import { errnoOf } from '../util/files.ts';
import type { NodeLog } from './log.ts';

const RENEWAL_CHECK_MS = 1000;

/** Paths of PEM files. */
export interface TlsFiles {
  cert: string;
  key: string;
}

/** What those files hold. */
export interface TlsIdentity {
  cert: string;
  key: string;
}

export async function loadTls(files: TlsFiles): Promise<TlsIdentity> {
  return checked(await readPair(files), files);
}

/** Serves a renewed certificate once both files agree. Returns the way to stop. */
export function followRenewals(
  server: Server,
  files: TlsFiles,
  first: TlsIdentity,
  log: NodeLog,
): () => void {
  let serving = first;
  let lastProblem: string | undefined;
  const check = async () => {
    try {
      const found = await readPair(files);
      if (found.cert !== serving.cert || found.key !== serving.key) {
        server.setSecureContext(checked(found, files));
        serving = found;
        log.event('info', 'certificate renewed', { validTo: validTo(found) });
      }
      lastProblem = undefined;
    } catch (error) {
      const cause = messageOf(error);
      if (cause !== lastProblem) log.event('warn', 'keeping the earlier certificate', { cause });
      lastProblem = cause;
    }
  };
  if (validTo(first) < new Date()) {
    log.event('warn', 'the certificate has expired', { validTo: validTo(first) });
  }
  const timer = setInterval(check, RENEWAL_CHECK_MS).unref();
  return () => clearInterval(timer);
}

async function readPair(files: TlsFiles): Promise<TlsIdentity> {
  const read = (path: string, flag: string) =>
    readFile(path, 'utf8').catch((cause) => {
      const message = `Cannot read ${path} (${errnoOf(cause)}). Check ${flag}, and who may read that file.`;
      throw new StrewError('invalid', message, { cause });
    });
  return { cert: await read(files.cert, '--tls-cert'), key: await read(files.key, '--tls-key') };
}

function checked(identity: TlsIdentity, files: TlsFiles): TlsIdentity {
  const demand = (message: string, holds: () => unknown) => {
    try {
      if (holds()) return;
    } catch {
      // OpenSSL's own words help nobody.
    }
    throw new StrewError('invalid', message);
  };
  demand(
    `${files.cert} holds no certificate in PEM form. Give --tls-cert the full chain.`,
    () => new X509Certificate(identity.cert),
  );
  demand(
    `${files.key} is not the private key of ${files.cert}. It must be in PEM form, with no passphrase.`,
    () =>
      new X509Certificate(identity.cert).checkPrivateKey(
        createPrivateKey({ key: identity.key, passphrase: '' }),
      ),
  );
  demand(`${files.cert} cannot be served: its chain is damaged, or its key too weak.`, () =>
    createSecureContext(identity),
  );
  return identity;
}

function validTo({ cert }: TlsIdentity): Date {
  return new Date(new X509Certificate(cert).validTo);
}
