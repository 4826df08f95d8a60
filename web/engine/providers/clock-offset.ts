/** The server's clock less this device's. Undefined if the reply does not show a usable `Date`. */
export function clockOffsetOf({ headers }: Response): number | undefined {
  const serverTime = Date.parse(headers.get('date') ?? '');
  // Four-digit years only: an S3 signature has no room for more.
  return serverTime > 0 && serverTime < Date.UTC(9999, 0) ? serverTime - Date.now() : undefined;
}
