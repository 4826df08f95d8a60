import './settings.css';
import type { ReactNode } from 'react';
import type { Drive } from '../drive/vault-watch.ts';
import { ProtectionCard } from '../protection/protection-card.tsx';
import { BUILD_NAMES } from '../words.ts';
import { RetentionCard } from './retention-card.tsx';
import { ThemeCard } from './theme-card.tsx';

export function SettingsPage({ drive }: { drive: Drive }): ReactNode {
  return (
    <div className="settings">
      <h1 className="page-title">Settings</h1>
      <ProtectionCard drive={drive} />
      <RetentionCard drive={drive} />
      <ThemeCard />
      <small>Files are coded in this browser, by the {BUILD_NAMES[drive.build]} kernel.</small>
    </div>
  );
}
