import { describeProvider, type Vault } from '../../engine/index.ts';
import { forget, recall, remember } from '../state/remembered.ts';

// Which providers were the try-out's, while its vault is made a real one. The vault's id comes first.

export function rememberTryOutNodes({ id, providerConfigs }: Vault): void {
  remember('try-out-nodes', [id, ...providerConfigs.map(describeProvider)].join('\n'), 'device');
}

/** Their labels. Undefined unless the user has chosen to keep this vault. */
export function recallTryOutNodes({ id }: Vault): string[] | undefined {
  const [vault, ...labels] = recall('try-out-nodes')?.split('\n') ?? [];
  return vault === id ? labels : undefined;
}

export function forgetTryOutNodes(): void {
  forget('try-out-nodes', 'device');
}
