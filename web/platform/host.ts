import { messageOf, ProviderError } from '../engine/errors.ts';
import {
  addressOf,
  isLoopback,
  NodeProvider,
  type ProbeReport,
  type Provider,
  type ProviderConfig,
  type ProvidersFile,
  parseProvidersFile,
  providerTypeOf,
  UnreachableError,
} from '../engine/providers/index.ts';
import { HOST_PATHS, type HostedKit, type HostStatus, type Loan } from '../host-protocol.ts';
import { type Borrowed, LentProvider } from './lent-provider.ts';
import { SecretRefusedError } from './try-out.ts';

const TIMEOUT_MS = 30_000;

/** From the link that "strew serve" printed. */
export interface HostTokens {
  page: string;
  setUp?: string | undefined;
}

export interface Probed {
  /** With its paths as the host reads them. */
  config: ProviderConfig;
  report: ProbeReport;
}

/** The server behind "strew serve". */
export class HostServer {
  /** As last read. Undefined until a vault has been set up. */
  kit: ProvidersFile | undefined;
  /** Where other devices reach it, if they can. */
  publicAddress: string | undefined;
  readonly #tokens: HostTokens;
  #loans: Loan[] = [];
  /** The kit that this page builds on. A later reading must not pass for it. */
  #seen: string | undefined;

  constructor(tokens: HostTokens) {
    this.#tokens = tokens;
  }

  /** Whether this page may change the host's kit. */
  get maySetUp(): boolean {
    return this.#tokens.setUp !== undefined && isLoopback(location.href);
  }

  /** What a paired device needs to borrow providers. An app at any other address must not get it. */
  tokenForDeviceAt(app: string): string | undefined {
    const isOwn = app === this.publicAddress || app === location.origin + location.pathname;
    return isOwn ? this.#tokens.page : undefined;
  }

  async readKit(): Promise<void> {
    this.#seen = this.#take(await this.#ask<HostedKit>('GET', HOST_PATHS.kit));
  }

  async replaceKit(kit: string): Promise<void> {
    const body = { kit, seen: this.#seen };
    this.#seen = this.#take(await this.#ask<HostedKit>('PUT', `${HOST_PATHS.setUp}/kit`, body));
  }

  status(looksAgain = false): Promise<HostStatus> {
    return this.#ask(looksAgain ? 'POST' : 'GET', HOST_PATHS.status);
  }

  givePassphrase(passphrase: string, keep: boolean): Promise<HostStatus> {
    return this.#ask('PUT', `${HOST_PATHS.setUp}/passphrase`, { passphrase, keep });
  }

  forgetPassphrase(): Promise<HostStatus> {
    return this.#ask('DELETE', `${HOST_PATHS.setUp}/passphrase`);
  }

  /** From the host, which also creates its folder. */
  probe(
    provider: ProviderConfig,
    others: readonly ProviderConfig[],
    signal: AbortSignal,
  ): Promise<Probed> {
    return this.#ask('POST', `${HOST_PATHS.setUp}/probe`, { provider, others }, signal);
  }

  /** With `isForItsKit`, also for a provider that the host's kit is yet to get. */
  connect(config: ProviderConfig, isForItsKit: boolean): Provider {
    const direct = providerTypeOf(config).open?.(config);
    if (direct && !isForItsKit && !this.#loanFor(config)) return direct;
    return new LentProvider({
      direct,
      isLocalToHost: !!direct && isLoopback(addressOf(config)) && !isLoopback(location.href),
      borrow: (signal) =>
        this.#borrow(config, isForItsKit, signal).catch((cause) => {
          signal?.throwIfAborted();
          if (cause instanceof UnreachableError) throw cause;
          throw new ProviderError('permanent', messageOf(cause).replace(/\.$/, ''), { cause });
        }),
    });
  }

  async #borrow(
    config: ProviderConfig,
    isForItsKit: boolean,
    signal: AbortSignal | undefined,
  ): Promise<Borrowed | undefined> {
    if (!this.#loanFor(config))
      this.#take(await this.#ask('GET', HOST_PATHS.kit, undefined, signal));
    const loan = this.#loanFor(config);
    if (loan) return this.#open(HOST_PATHS.bridge, loan);
    if (!isForItsKit || !this.maySetUp) return undefined;
    const path = HOST_PATHS.setUp;
    const body = { provider: config };
    return this.#open(`${path}/bridge`, await this.#ask('POST', `${path}/loans`, body, signal));
  }

  #open(path: string, { id, checks }: Loan): Borrowed {
    const url = new URL(`${path}/${id}`, location.href).href;
    // The bridge takes no WebSocket.
    return { provider: new NodeProvider({ url, token: this.#tokenFor(path) }, null), checks };
  }

  /** The credentials must be the same too, or a test of new ones would pass by the host's. */
  #loanFor(config: ProviderConfig): Loan | undefined {
    const essence = (it: ProviderConfig): string =>
      JSON.stringify(Object.entries({ ...it, name: '' }).sort());
    return this.#loans[
      this.kit?.providers.findIndex((it) => essence(it) === essence(config)) ?? -1
    ];
  }

  #take({ kit, loans, publicAddress }: HostedKit): string | undefined {
    this.kit = kit === undefined ? undefined : parseProvidersFile(kit);
    this.#loans = loans;
    this.publicAddress = publicAddress;
    return kit;
  }

  #tokenFor(path: string): string {
    // A mangled link may hold characters that no header can; a real token is left as it is.
    const { page, setUp = '' } = this.#tokens;
    return encodeURI(path.startsWith(HOST_PATHS.setUp) ? setUp : page);
  }

  async #ask<Reply>(
    method: string,
    path: string,
    body?: object,
    signal = AbortSignal.timeout(TIMEOUT_MS),
  ): Promise<Reply> {
    const headers = {
      authorization: `Bearer ${this.#tokenFor(path)}`,
      ...(body && { 'content-type': 'application/json' }),
    };
    const request = { method, headers, body: body && JSON.stringify(body), signal };
    const response = await fetch(path, request).catch(() => undefined);
    const reply = await response?.json().catch(() => undefined);
    if (response?.ok && reply) return reply;
    if (response?.status === 401) throw new SecretRefusedError(reply?.message);
    if (typeof reply?.message === 'string' && response?.status !== 404)
      throw new Error(reply.message);
    throw new UnreachableError('transient', '"strew serve" does not answer. Start it again.');
  }
}
