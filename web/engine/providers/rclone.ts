import * as v from 'valibot';
import { ProviderError, type ProviderFault } from '../errors.ts';
import { Refusal } from './node-protocol.ts';
import { LineField, type ProviderType, withoutTrailingSlashes } from './provider-type.ts';

export interface RcloneConfig {
  type: 'rclone';
  /** A name from "rclone listremotes", a colon, and a path. */
  remote: string;
  name?: string;
}

/** A failure of rclone or of its remote. `fix` is for the probe. */
export class RcloneError extends ProviderError {
  readonly fix: string | undefined;

  constructor(fault: ProviderFault, message: string, fix?: string) {
    super(fault, message);
    this.fix = fix;
  }
}

/**
 * rclone's own rule for a name. It leaves out connection strings, such as ":sftp,ssh=COMMAND:" and
 * "name,ssh=COMMAND:", whose options can run a command.
 */
const NAME_AND_COLON = /^(?![ -])[\w\p{L}\p{N}.+@ -]+(?<! ):/u;
/** An alias hands its path on to rclone, which would take one with a colon for a remote. */
const PLAIN_PATH = /^[^:]+:(\/?[a-z]:[/\\])?[^:]*$/i;

const RemoteField = v.pipe(
  LineField,
  v.maxLength(1024, 'is longer than 1024 characters'),
  v.regex(
    NAME_AND_COLON,
    'must be a name from "rclone listremotes" and a path, such as "drive:strew", with no options',
  ),
  v.regex(PLAIN_PATH, 'must have no ":" in its path'),
  // "name:/" and "name:" can be different folders.
  v.transform((remote) => (/:\/+$/.test(remote) ? remote : withoutTrailingSlashes(remote))),
);

/** A remote in the user's own rclone configuration. Only Node can open one. */
export const RCLONE_TYPE: ProviderType<RcloneConfig> = {
  id: 'rclone',
  noun: 'remote of rclone',
  fields: { remote: RemoteField },
  secrets: [],
  addressField: 'remote',
  address: ({ remote }) => remote,
  comparableAddress: ({ remote }) => `rclone ${remote.replace(/\/+/g, '/')}`,
  listingsMayLag: true,
  probe: {
    remedy({ remote }, during, error) {
      if (error instanceof Refusal && error.refusal === 'folder-missing') {
        return ['reach', 'Correct the path, or create the folder with "rclone mkdir".'];
      }
      const general = `Get "rclone lsd" to work on ${remote}, for the user that runs Strew.`;
      return error instanceof RcloneError ? [during, error.fix ?? general] : undefined;
    },
  },
  form: {
    title: 'rclone remote',
    examples: 'SFTP, Google Drive, OneDrive and more',
    fields: [
      {
        name: 'remote',
        label: 'Remote and path',
        example: 'drive:strew',
        hint: 'A name from “rclone listremotes”, on the computer that runs “strew serve”.',
      },
    ],
    otherPlace: 'another path',
  },
};
