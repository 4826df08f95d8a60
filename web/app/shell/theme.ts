import { recall, remember } from '../state/remembered.ts';
import { Store } from '../state/store.ts';

export const THEMES = ['system', 'light', 'dark'] as const;
export type Theme = (typeof THEMES)[number];

export const theme = new Store<Theme>(THEMES.find((it) => it === recall('theme')) ?? 'system');

export function applyTheme(): void {
  document.documentElement.dataset.theme = theme.get();
}

export function chooseTheme(chosen: Theme): void {
  remember('theme', chosen, 'device');
  theme.set(chosen);
  applyTheme();
}
