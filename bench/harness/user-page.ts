import type { Browser, CDPSession, Page } from '@playwright/test';

interface Internals {
  _connection: {
    toImpl(page: Page): { delegate: { _mainFrameSession: { _client: Pick<CDPSession, 'send'> } } };
  };
}

/**
 * A page that moves bytes as it does for a user. Playwright switches on the debugger's network
 * log, which copies every response and keeps the last 200 MB in the tab. It has no option
 * against that, so this reaches into its pinned version.
 */
export async function newUserPage(browser: Browser): Promise<Page> {
  const page = await browser.newPage();
  const { delegate } = (page as unknown as Internals)._connection.toImpl(page);
  await delegate._mainFrameSession._client.send('Network.disable');
  return page;
}
