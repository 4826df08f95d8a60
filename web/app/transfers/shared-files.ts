import { takeSharedFiles } from '../../platform/service-workers.ts';
import { Store } from '../state/store.ts';

/** From the system's share sheet, until the user says where they go. Empty if they were lost. */
export const sharedFiles = new Store<File[] | undefined>(undefined);

/** It runs before any vault is unlocked, since the service worker holds the files only briefly. */
export async function receiveSharedFiles(): Promise<void> {
  const id = new URLSearchParams(location.search).get('shared');
  if (id === null) return;
  history.replaceState(history.state, '', location.pathname + location.hash);
  sharedFiles.set(await takeSharedFiles(id));
  addEventListener('beforeunload', (event) => {
    if (sharedFiles.get()?.length) event.preventDefault();
  });
}
