import type {
  CreateOptions,
  EditedKit,
  Files,
  OpenLinkOptions,
  OpenOptions,
  Providers,
  Vault,
} from './types.ts';

export type OpenVault = (providers: Providers, options?: OpenOptions) => Promise<Vault>;
export type CreateVault = (providers: Providers, options: CreateOptions) => Promise<Vault>;
export type EditProvider = (
  providers: Providers,
  provider: string,
  fields: Record<string, string | undefined>,
  options?: OpenOptions,
) => Promise<EditedKit>;
export type OpenLink = (url: string, options?: OpenLinkOptions) => Promise<Files>;
