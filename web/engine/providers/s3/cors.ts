/** A page cannot do without these. It can without `Retry-After`, and without sending `Content-MD5`. */
export const EXPOSED_HEADERS = ['ETag', 'Content-Range', 'Date'];

/** The rule that lets a page use a bucket. Browsers refuse Garage's reply to a rule of two origins. */
export function corsRuleFor(origin: string): Record<string, string[] | number> {
  return {
    AllowedOrigins: [origin],
    AllowedMethods: ['GET', 'PUT', 'DELETE'],
    AllowedHeaders: ['range', 'content-type', 'content-md5'],
    ExposeHeaders: [...EXPOSED_HEADERS, 'Retry-After'],
    MaxAgeSeconds: 3600,
  };
}
