import { AwsClient } from 'aws4fetch';
import { addressOf } from '../../web/engine/providers/config.ts';
import { bucketUrl, type S3Config } from '../../web/engine/providers/s3/address.ts';
import type { Bytes } from '../../web/engine/util/bytes.ts';

// Reaches a bucket behind the provider's back, as its owner's other tools would.

async function ask(config: S3Config, url: string, init?: RequestInit): Promise<Response> {
  const response = await new AwsClient({ ...config, service: 's3', retries: 0 }).fetch(url, init);
  if (!response.ok) throw new Error(`HTTP ${response.status}: ${await response.text()}`);
  return response;
}

export async function putKey(config: S3Config, key: string, body: Bytes): Promise<void> {
  await ask(config, `${addressOf(config)}/${key}`, { method: 'PUT', body });
}

export async function readKey(config: S3Config, key: string): Promise<Bytes> {
  return new Uint8Array(await (await ask(config, `${addressOf(config)}/${key}`)).arrayBuffer());
}

/** The first thousand keys below the prefix, in full. */
export async function keysIn(config: S3Config): Promise<string[]> {
  const url = `${bucketUrl(config)}?list-type=2&prefix=${config.prefix ?? ''}`;
  const xml = await (await ask(config, url)).text();
  return xml.match(/(?<=<Key>)[^<]*/g) ?? [];
}

export async function emptyBucket(config: S3Config): Promise<void> {
  for (let keys = await keysIn(config); keys.length > 0; keys = await keysIn(config)) {
    for (const key of keys) await ask(config, `${bucketUrl(config)}/${key}`, { method: 'DELETE' });
  }
}

/** Takes rules in the JSON form that consoles and `aws s3api put-bucket-cors` take. */
export async function setCors(config: S3Config, rules: readonly object[]): Promise<void> {
  const element = (name: string, text: unknown): string => `<${name}>${text}</${name}>`;
  const field = ([name, value]: [string, unknown]): string =>
    Array.isArray(value)
      ? value.map((item) => element(name.slice(0, -1), item)).join('')
      : element(name, value);
  const xml = rules.map((rule) => element('CORSRule', Object.entries(rule).map(field).join('')));
  const body = element('CORSConfiguration', xml.join(''));
  await ask(config, `${bucketUrl(config)}?cors`, { method: 'PUT', body });
}
