import type { CreateOptions, Files, LinkOptions, OpenOptions, Providers, Vault } from './types.ts';

export type OpenVault = (providers: Providers, options?: OpenOptions) => Promise<Vault>;
export type CreateVault = (providers: Providers, options: CreateOptions) => Promise<Vault>;
export type OpenLink = (url: string, options?: LinkOptions) => Promise<Files>;
