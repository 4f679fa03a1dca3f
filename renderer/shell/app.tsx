import { CircleAlert } from 'lucide-react';
import { useSyncExternalStore, type ReactNode, Component } from 'react';
import type { Screen } from '../../src-core/api/ipc-contract.ts';
import { useAppEvent, useIpcQuery } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { QueryBoundary, EmptyState } from '../ui/states.tsx';
import { Toasts } from '../ui/toasts.tsx';
import { WelcomeScreen } from '../welcome/welcome-screen.tsx';
import { SCREENS } from './screens.ts';
import { Sidebar } from './sidebar.tsx';
import { navigateTo, StatusContext } from './status.ts';
import './shell.css';

function subscribeToHash(listener: () => void): () => void {
  window.addEventListener('hashchange', listener);
  return () => window.removeEventListener('hashchange', listener);
}

function getCurrentScreen(): Screen {
  const name = window.location.hash.slice(1);
  return Object.hasOwn(SCREENS, name) ? (name as Screen) : 'savings';
}

/** Keeps a rendering error in one screen from unmounting the whole window. */
class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    const reload = <Button onClick={() => window.location.reload()}>Reload</Button>;
    return (
      <EmptyState icon={CircleAlert} title="This screen could not be shown" action={reload}>
        Filtering goes on. {this.state.error.message}
      </EmptyState>
    );
  }
}

export function App(): ReactNode {
  const status = useIpcQuery('getStatus', undefined);
  const screen = useSyncExternalStore(subscribeToHash, getCurrentScreen);
  const { View } = SCREENS[screen];
  useAppEvent((event) => {
    if (event.type === 'navigate') navigateTo(event.screen);
  });

  return (
    <QueryBoundary query={status}>
      {(data) => (
        <StatusContext value={data}>
          <div className={`shell ${data.platform}`}>
            {data.welcomed ? (
              <>
                <Sidebar current={screen} />
                <main className="screen">
                  <ErrorBoundary key={screen}>
                    <View />
                  </ErrorBoundary>
                </main>
              </>
            ) : (
              <WelcomeScreen />
            )}
          </div>
          <Toasts />
        </StatusContext>
      )}
    </QueryBoundary>
  );
}
