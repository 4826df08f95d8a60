export interface S3Config {
  type: 's3';
  endpoint: string;
  bucket: string;
  region: string;
  accessKeyId: string;
  secretAccessKey: string;
  /** A folder in the bucket, with no slash at either end. */
  prefix?: string;
  name?: string;
}

export function s3Address(config: S3Config): string {
  return config.prefix ? `${bucketUrl(config)}/${config.prefix}` : bucketUrl(config);
}

/** Consoles may show the endpoint with the bucket's name already in it. */
export function bucketUrl(config: S3Config): string {
  const { endpoint, bucket } = config;
  const hasBucket = isBucketInHost(config) || new URL(endpoint).pathname.endsWith(`/${bucket}`);
  return hasBucket ? endpoint : `${endpoint}/${bucket}`;
}

/**
 * Virtual-hosted style, which is all that some services take. Three more labels must follow, since
 * a bucket "backup" at backup.example.com is more likely a namesake of its server.
 */
export function isBucketInHost({ endpoint, bucket }: S3Config): boolean {
  const { hostname, pathname } = new URL(endpoint);
  if (pathname !== '/' || !hostname.startsWith(`${bucket}.`)) return false;
  // No digit, so that the bucket "192" is not found in an IP address.
  return /^[^.]+\.[^.]+\.\D/.test(hostname.slice(bucket.length + 1));
}
