import './settings.css';
import type { ReactNode } from 'react';
import { PairingCard } from '../access/pairing-card.tsx';
import { ProtectionCard } from '../protection/protection-card.tsx';
import { BUILD_NAMES } from '../words.ts';
import { CompressionCard } from './compression-card.tsx';
import { useKernelBuild } from './kernel-build.ts';
import { RetentionCard } from './retention-card.tsx';
import { ThemeCard } from './theme-card.tsx';

export function SettingsPage(): ReactNode {
  const build = useKernelBuild();
  return (
    <div className="settings">
      <h1 className="page-title">Settings</h1>
      <ProtectionCard />
      <CompressionCard />
      <RetentionCard />
      <PairingCard />
      <ThemeCard />
      <small>Files are coded in this browser, by the {BUILD_NAMES[build]} kernel.</small>
    </div>
  );
}
