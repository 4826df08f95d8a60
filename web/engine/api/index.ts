// The package’s own API, "strew/engine", over `Vault`.

export { entryPointsFor } from './entry-points.ts';
export type { CreateVault, OpenLink, OpenVault } from './signatures.ts';
