import { type LucideIcon, Monitor, Moon, Sun } from 'lucide-react';
import type { ReactNode } from 'react';
import { chooseTheme, THEMES, type Theme, theme } from '../shell/theme.ts';
import { useStore } from '../state/store.ts';

const CHOICES: Record<Theme, { label: string; icon: LucideIcon }> = {
  system: { label: 'As the system', icon: Monitor },
  light: { label: 'Light', icon: Sun },
  dark: { label: 'Dark', icon: Moon },
};

export function ThemeCard(): ReactNode {
  const chosen = useStore(theme);
  return (
    <section className="card side-card" aria-label="Appearance">
      <h2>Appearance</h2>
      <div className="settings-row" role="radiogroup" aria-label="Colours">
        {THEMES.map((it) => {
          const { label, icon: Icon } = CHOICES[it];
          return (
            <label key={it} className="choice">
              <input
                type="radio"
                name="theme"
                checked={it === chosen}
                onChange={() => chooseTheme(it)}
              />
              <span>{label}</span>
              <Icon size={16} />
            </label>
          );
        })}
      </div>
    </section>
  );
}
