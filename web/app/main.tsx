import './shell/theme.css';
import './shell/base.css';
import './parts/controls.css';
import './parts/touch.css';
import { createRoot } from 'react-dom/client';
import { Entrance } from './shell/entrance.tsx';
import { FramedScreen } from './shell/framed-screen.tsx';
import { InsecureScreen } from './shell/insecure-screen.tsx';
import { Shell } from './shell/shell.tsx';
import { applyTheme } from './shell/theme.ts';
import { receiveSharedFiles } from './transfers/shared-files.ts';

applyTheme();
void receiveSharedFiles();

// A file dropped where nothing takes it would replace the page.
for (const type of ['dragover', 'drop'] as const) {
  addEventListener(type, (event) => {
    if (event.dataTransfer?.types.includes('Files')) event.preventDefault();
  });
}

const Obstacle = (!isSecureContext && InsecureScreen) || (window.top !== window && FramedScreen);

createRoot(document.getElementById('app') as HTMLElement).render(
  Obstacle ? (
    <Shell>
      <Obstacle />
    </Shell>
  ) : (
    <Entrance />
  ),
);
