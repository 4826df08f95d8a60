import type { Page } from '@playwright/test';

/** All that the page's origin keeps, names and contents, as one text. Bytes are read as UTF-8. */
export async function dumpStorage(page: Page): Promise<string> {
  const cookies = JSON.stringify(await page.context().cookies());
  return cookies + (await page.evaluate(dumpInPage));
}

async function dumpInPage(): Promise<string> {
  const found: unknown[] = [{ ...localStorage }, { ...sessionStorage }, history.state, window.name];
  const answer = <Result>(request: IDBRequest<Result>): Promise<Result> =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  for (const { name = '' } of await indexedDB.databases()) {
    const database = await answer(indexedDB.open(name));
    for (const table of database.objectStoreNames) {
      const store = database.transaction(table).objectStore(table);
      const contents = await Promise.all([answer(store.getAllKeys()), answer(store.getAll())]);
      found.push(name, table, contents);
    }
    database.close();
  }
  for (const name of await caches.keys()) {
    const cache = await caches.open(name);
    for (const request of await cache.keys()) {
      found.push(name, request.url, await (await cache.match(request))?.text());
    }
  }
  const walk = async (folder: FileSystemDirectoryHandle): Promise<void> => {
    for await (const entry of folder.values()) {
      found.push(entry.name);
      if (entry instanceof FileSystemDirectoryHandle) await walk(entry);
      else found.push(await (await (entry as FileSystemFileHandle).getFile()).text());
    }
  };
  await walk(await navigator.storage.getDirectory());
  return JSON.stringify(found, (_key, value) => {
    if (value instanceof FileSystemHandle || value instanceof File) return value.name;
    const isBytes = ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
    return isBytes ? new TextDecoder().decode(value) : value;
  });
}
