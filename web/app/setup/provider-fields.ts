export type ProviderType = 's3' | 'node';

export interface ProviderField {
  /** As in a providers file. */
  name: string;
  label: string;
  example?: string;
  hint?: string;
  isOptional?: boolean;
  isSecret?: boolean;
}

const NAME: ProviderField = { name: 'name', label: 'Name', example: 'Attic', isOptional: true };

export const PROVIDER_TYPES: Record<
  ProviderType,
  { title: string; examples: string; fields: ProviderField[] }
> = {
  s3: {
    title: 'S3 bucket',
    examples: 'AWS, Cloudflare R2, Backblaze B2, Garage, MinIO',
    fields: [
      { name: 'endpoint', label: 'Endpoint', example: 'https://s3.eu-central-1.amazonaws.com' },
      { name: 'region', label: 'Region', example: 'eu-central-1', hint: 'On R2 it is “auto”.' },
      { name: 'bucket', label: 'Bucket', example: 'my-files' },
      { name: 'prefix', label: 'Folder in the bucket', isOptional: true },
      { name: 'accessKeyId', label: 'Access key ID' },
      { name: 'secretAccessKey', label: 'Secret access key', isSecret: true },
      NAME,
    ],
  },
  node: {
    title: 'Strew node',
    examples: 'A server that runs “strew provider”',
    fields: [
      { name: 'url', label: 'Address', example: 'https://node.example.com' },
      { name: 'token', label: 'Token', isSecret: true },
      NAME,
    ],
  },
};
