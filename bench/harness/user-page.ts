import type { Browser, CDPSession, Page } from '@playwright/test';

interface Internals {
  _connection: {
    toImpl(page: Page): { delegate: { _mainFrameSession: { _client: Pick<CDPSession, 'send'> } } };
  };
}

/**
 * A page that moves bytes as it does for a user. Playwright switches on the debugger's network
 * log, which copies every request's body and keeps the last 200 MB of responses. It has no option
 * against that, so this reaches into its pinned version. With the log off, Strew need not be told
 * that it is automated, and sends its packs the usual way.
 */
export async function newUserPage(browser: Browser): Promise<Page> {
  const page = await browser.newPage();
  await withoutNetworkLog(page);
  return page;
}

export async function withoutNetworkLog(page: Page): Promise<void> {
  const { delegate } = (page as unknown as Internals)._connection.toImpl(page);
  await delegate._mainFrameSession._client.send('Network.disable');
  await page.addInitScript(() => Object.defineProperty(navigator, 'webdriver', { value: false }));
}
