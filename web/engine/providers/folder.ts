import * as v from 'valibot';
import { refusalRemedy } from './node.ts';
import { Refusal } from './node-protocol.ts';
import { ExactLineField, type ProviderType, withoutTrailingSlashes } from './provider-type.ts';

export interface FolderConfig {
  type: 'folder';
  path: string;
  name?: string;
}

const PathField = v.pipe(
  ExactLineField,
  // "/" and "C:/" name other folders without their slash.
  v.transform((path) => (/^([a-z]:)?\/+$/i.test(path) ? path : withoutTrailingSlashes(path))),
);

/** A folder on this computer. Only Node can open one. */
export const FOLDER_TYPE: ProviderType<FolderConfig> = {
  id: 'folder',
  noun: 'folder',
  fields: { path: PathField },
  secrets: [],
  addressField: 'path',
  address: ({ path }) => path,
  comparableAddress({ path }) {
    const parts = path.split('/').filter((part) => part !== '' && part !== '.');
    return (path.startsWith('/') ? '/' : './') + parts.join('/');
  },
  probe: {
    remedy: (_, during, error) =>
      error instanceof Refusal && error.refusal === 'folder-missing'
        ? ['reach', 'Mount its disk, or create the folder.']
        : refusalRemedy(during, error),
  },
  form: {
    title: 'Folder',
    examples: 'A disk or a mounted share',
    fields: [
      {
        name: 'path',
        label: 'Path',
        example: '/mnt/usb/strew',
        hint: 'On the computer that runs “strew serve”. It is created if it is missing, so mount its disk first.',
      },
    ],
    otherPlace: 'another folder',
  },
};
