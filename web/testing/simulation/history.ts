import type { FileEntry, Vault } from '../../engine/index.ts';
import type { SentFile } from './ledger.ts';
import type { Device, Stage } from './stage.ts';

/** The change that stored each acknowledged file, where its writer could still see that. */
const storedBy = new WeakMap<SentFile, string>();

export async function noteChanges(vault: Vault, files: readonly SentFile[]): Promise<void> {
  for (const file of files) {
    const entry = await vault.find(file.path);
    // Two versions of one time cannot be told apart here.
    const isOwn =
      entry?.type === 'file' &&
      entry.modified === file.modified &&
      entry.earlier.every(({ modified }) => modified !== file.modified);
    if (isOwn) storedBy.set(file, entry.id.slice(0, 64));
  }
}

/** Unless someone erased it, history has every file that was ever acknowledged. */
export async function checkHistory(stage: Stage, vault: Vault): Promise<void> {
  for (const file of stage.ledger.files.filter((it) => storedBy.has(it))) {
    const past = await vault.history.at(storedBy.get(file));
    const entry = (await past.get(file.path)) as FileEntry;
    const found = [];
    for (const version of [entry, ...entry.earlier]) {
      if (version.modified === file.modified)
        found.push(await bytesOf(past, version).catch(String));
    }
    if (!found.some((it) => Buffer.isBuffer(it) && it.equals(file.bytes)))
      throw new Error(
        `History has lost ${file.path}. ${found.filter((it) => !Buffer.isBuffer(it))}`,
      );
    stage.count('files read from history');
  }
}

/** Brings back a file from some point, while collectors may be erasing it. */
export async function restoreFromHistory(stage: Stage, device: Device): Promise<void> {
  const { ledger, world } = stage;
  const { random } = world;
  await world.wait(world.nature, random.between(1, 3000));
  await stage.attempt(device, async (vault) => {
    const changes = await vault.history.list();
    if (changes.length === 0) return;
    const past = await vault.history.at(random.pick(changes).id);
    const entries: FileEntry[] = [];
    for await (const entry of past.walk()) if (entry.type === 'file') entries.push(entry);
    if (entries.length === 0) return;
    const entry = { ...random.pick(entries), earlier: [] };
    const to = `restored${ledger.files.length}`;
    const path = `${to}/${entry.name}`;
    const file = ledger.add(path, await bytesOf(past, entry), entry.modified);
    for (const { places } of ledger.files) if (places.has(entry.path)) places.add(path);
    await world.wait(world.current, random.between(1, 1000));
    const { doubtful, lost } = await vault.history.restore(past, [entry], { to });
    file.isAcknowledged = doubtful.length + lost.length === 0;
    stage.count(`restores from history${file.isAcknowledged ? '' : ' that a collector overtook'}`);
  });
}

async function bytesOf(past, version): Promise<Buffer> {
  const parts = [];
  for await (const part of past.read(version)) parts.push(part);
  return Buffer.concat(parts);
}
