import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { WebSocket } from 'undici';
import type { ObjectName } from '../../web/engine/format/names.ts';
import { NodeProvider } from '../../web/engine/providers/node.ts';
import type { Provider } from '../../web/engine/providers/provider.ts';
import type { S3Config } from '../../web/engine/providers/s3/address.ts';
import { S3Provider } from '../../web/engine/providers/s3/provider.ts';
import { FolderProvider } from '../platform/folder-provider.ts';
import { connect } from '../platform/local-providers.ts';
import { keysIn, putKey, readKey } from './bucket.ts';
import { type FileServerPlace, openToAll } from './file-servers.ts';
import { objectPath, plantObject, storedFiles, type TestObject } from './objects.ts';
import { scratchFolder, scratchNode } from './scratch.ts';
import { sharedNode } from './shared-node.ts';

/** A provider for the conformance suite, with a way to its storage that goes behind its back. */
export interface Subject {
  provider: Provider;
  /** What lies at the object's documented place. */
  peek(name: ObjectName): Promise<Uint8Array>;
  plant(object: TestObject): Promise<void>;
  /** Things that are no objects, next to this one. */
  plantStrays(beside: ObjectName): Promise<void>;
  /** One entry for each object or draft. */
  contents(): Promise<string[]>;
}

type DiskSubject = Subject & Omit<FileServerPlace, 'config'>;

export async function nodeSubject(): Promise<DiskSubject> {
  const node = await scratchNode();
  return diskSubject(new NodeProvider(node.config), node.data);
}

/** As a page reaches it. */
export async function nodeBySocketSubject(): Promise<DiskSubject> {
  const node = await scratchNode();
  return diskSubject(new NodeProvider(node.config, WebSocket as never), node.data);
}

export async function folderSubject(): Promise<DiskSubject> {
  const folder = await scratchFolder();
  return diskSubject(new FolderProvider(folder), folder);
}

export function bucketSubject(config: S3Config): Subject {
  return {
    provider: new S3Provider(config),
    peek: (name) => readKey(config, name),
    plant: ({ name, bytes }) => putKey(config, name, bytes),
    async plantStrays(beside) {
      for (const key of ['records/.DS_Store', `${beside}.bak`, 'records/0/notes']) {
        await putKey(config, key, new Uint8Array(1));
      }
    },
    contents: () => keysIn(config),
  };
}

export async function nodeOnBucketSubject(bucket: S3Config): Promise<Subject> {
  const { node } = await sharedNode({}, { bucket });
  return { ...bucketSubject(bucket), provider: new NodeProvider(node) };
}

/** For a WebDAV server or an rclone remote that keeps its files in `folder`. */
export function fileServerSubject({ config, folder, refresh }: FileServerPlace): DiskSubject {
  // Spelled out apart from the provider's code, so that tests pin the layout.
  const pathOf = (name: ObjectName): string =>
    /^(records|roots)/.test(name) ? join(folder, name) : objectPath(folder, name);
  const write = async (path: string, bytes: Uint8Array | string): Promise<void> => {
    await mkdir(dirname(path), { recursive: true });
    await openToAll(folder, dirname(path));
    await writeFile(path, bytes);
  };
  return {
    provider: connect(config),
    folder,
    refresh,
    peek: (name) => readFile(pathOf(name)),
    plant: ({ name, bytes }) => write(pathOf(name), bytes),
    async plantStrays(beside) {
      for (const stray of ['records/.DS_Store', `${beside}.bak`, 'records/50% & <more>/notes']) {
        await write(join(folder, stray), '');
      }
    },
    contents: () => storedFiles(folder),
  };
}

function diskSubject(provider: Provider, folder: string): DiskSubject {
  return {
    provider,
    folder,
    async refresh() {},
    peek: (name) => readFile(objectPath(folder, name)),
    plant: (object) => plantObject(folder, object),
    async plantStrays(beside) {
      const path = objectPath(folder, beside);
      await writeFile(join(folder, 'records', '.DS_Store'), '');
      await writeFile(`${path}.bak`, '');
      await writeFile(join(dirname(path), 'f'.repeat(64)), '');
    },
    contents: () => storedFiles(folder),
  };
}
