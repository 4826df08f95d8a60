// "strew/engine" in a page. server/platform/api.ts has the same names, and describes them.

import type { CreateVault, EditProvider, OpenLink, OpenVault } from '../engine/api/index.ts';
import { entryPointsFor } from '../engine/api/index.ts';
import { createBrowserPlatform } from './platform.ts';

export type * from '../engine/api/types.ts';
export { StrewError } from '../engine/errors.ts';
export { blobSource } from '../engine/transfer/index.ts';

const inPage = entryPointsFor({ platform: () => createBrowserPlatform() });

export const openVault: OpenVault = inPage.openVault;
export const createVault: CreateVault = inPage.createVault;
export const editProvider: EditProvider = inPage.editProvider;
export const openLink: OpenLink = inPage.openLink;
