// The package’s own API, "strew/engine", over `Vault`.

export { entryPointsFor } from './entry-points.ts';
export type { CreateVault, EditProvider, OpenLink, OpenVault } from './signatures.ts';
