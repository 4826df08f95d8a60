import { Component, type ReactNode } from 'react';
import { messageOf } from '../../engine/index.ts';
import { Notice } from './notice.tsx';

interface State {
  message?: string;
}

/** Says what happened where React would leave a blank, as when a part of the app fails to load. */
export class CrashGuard extends Component<{ children: ReactNode }, State> {
  override state: State = {};

  static getDerivedStateFromError(error: unknown): State {
    return { message: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.message === undefined) return this.props.children;
    return (
      <Notice tone="bad" title="This part of the page stopped working">
        <p>{this.state.message}</p>
        <p>Stored files are not affected. Reload the page to go on.</p>
      </Notice>
    );
  }
}
