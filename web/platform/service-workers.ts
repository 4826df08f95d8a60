import type { Command } from './workers/service/protocol.ts';

/**
 * The download worker answers only the frames below this path, and never controls the page. So a
 * hard reload, which leaves no controller, changes nothing for it.
 */
export const SAVE_SCOPE = 'save/';
const ANSWER_TIMEOUT_MS = 10_000;

export function findSaveWorker(): Promise<ServiceWorker | undefined> {
  return findWorker('save-worker.js', SAVE_SCOPE);
}

/** Installs it if need be. Undefined where service workers are missing or refused. */
async function findWorker(script: string, scope: string): Promise<ServiceWorker | undefined> {
  // Another worker on this origin may have a scope that includes this one.
  const ifOurs = (found?: ServiceWorkerRegistration): ServiceWorkerRegistration | undefined =>
    found?.scope === new URL(scope, document.baseURI).href ? found : undefined;
  try {
    const { serviceWorker } = navigator;
    // Registering fetches the script, which need not be reachable once it is installed.
    const { installing, waiting, active } =
      (await serviceWorker.getRegistration(scope).then(ifOurs)) ??
      (await serviceWorker.register(script, { scope }));
    const worker = active ?? waiting ?? installing;
    while (worker && worker.state !== 'activated' && worker.state !== 'redundant') {
      await new Promise((resolve) =>
        worker.addEventListener('statechange', resolve, { once: true }),
      );
    }
    return worker?.state === 'activated' ? worker : undefined;
  } catch {
    return undefined;
  }
}

/** Has a copy of the app's own files kept, so that it opens offline. */
export async function keepShell(): Promise<void> {
  await command('keep-shell');
  // Installs the download worker now, so that downloads work while the host is unreachable.
  await findSaveWorker();
}

/** Whether this page's requests now pass through the app's service worker. */
export async function comeUnderControl(): Promise<boolean> {
  const worker = await command('claim');
  if (!worker) return false;
  const { serviceWorker } = navigator;
  const isControlled = (): boolean => serviceWorker.controller?.scriptURL === worker.scriptURL;
  if (isControlled()) return true;
  await new Promise((resolve) => {
    serviceWorker.addEventListener('controllerchange', resolve, { once: true });
    setTimeout(resolve, ANSWER_TIMEOUT_MS);
  });
  return isControlled();
}

/** What the system's share sheet has posted to the service worker. Empty if that has lost it. */
export async function takeSharedFiles(id: string): Promise<File[]> {
  const { port1, port2 } = new MessageChannel();
  if (!(await command({ share: id }, [port2]))) return [];
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => resolve(data);
    setTimeout(() => resolve([]), ANSWER_TIMEOUT_MS);
  });
}

async function command(
  word: Command,
  ports: MessagePort[] = [],
): Promise<ServiceWorker | undefined> {
  const worker = await findWorker('service-worker.js', './');
  worker?.postMessage(word, ports);
  return worker;
}
