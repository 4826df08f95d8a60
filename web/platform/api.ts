// "strew/engine" in a page. server/platform/api.ts has the same names, and describes them.

import { entryPointsFor } from '../engine/api/entry-points.ts';
import type { CreateVault, OpenLink, OpenVault } from '../engine/api/signatures.ts';
import { createBrowserPlatform } from './platform.ts';

export type * from '../engine/api/types.ts';
export { StrewError } from '../engine/errors.ts';
export { blobSource } from '../engine/transfer/source.ts';

const inPage = entryPointsFor({ platform: () => createBrowserPlatform() });

export const openVault: OpenVault = inPage.openVault;
export const createVault: CreateVault = inPage.createVault;
export const openLink: OpenLink = inPage.openLink;
