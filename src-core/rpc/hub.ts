import type { Socket } from 'node:net';
import type { EngineAppService, EngineEvent, AttachedBridge } from '../api/engine-app-service.ts';
import { scheduleGarbageCollection } from '../system/garbage-collection.ts';
import type { HubAddress } from './address.ts';
import { listenOnPrivateSocket } from './hub-listener.ts';
import { Link } from './link.ts';
import {
  createEngineUnavailableError,
  createEngineClient,
  isRelayMethod,
  LINK_PROTOCOL_VERSION,
  type BridgeHello,
} from './protocol.ts';
import { Supervisor, type SupervisorOptions } from './supervisor.ts';
import manifest from '../../package.json' with { type: 'json' };

export type EngineHubOptions = Omit<SupervisorOptions, 'keepWarm' | 'onEvent'>;

export interface EngineHub {
  /** Methods reject with the engine's error code or `engine-away`. Secrets persist across engine restarts. */
  engine: EngineAppService;
  /** Returns an unsubscribe function. */
  onEvent(listener: (event: EngineEvent) => void): () => void;
  listBridges(): AttachedBridge[];
  /** Calls `listener` when a bridge connects, disconnects or reports its state. Returns an unsubscribe function. */
  onBridgesChange(listener: () => void): () => void;
  /** Resolves when the engine has written its history and exited. */
  close(): Promise<void>;
}

/** Serves bridges from a supervised engine. Rejects with `already-running` when another app uses `options.home`. */
export async function startEngineHub(options: EngineHubOptions): Promise<EngineHub> {
  const events = createEmitter<EngineEvent>();
  const changes = createEmitter<void>();
  const supervisor = new Supervisor({
    ...options,
    keepWarm: true,
    onEvent: events.emit,
  });
  const sockets = new Map<Socket, AttachedBridge | undefined>();

  function acceptConnection(socket: Socket, address: HubAddress): void {
    sockets.set(socket, undefined);
    const updateBridge = (bridge: AttachedBridge): void => {
      sockets.set(socket, bridge);
      changes.emit();
    };
    const handleHello = ({ key, protocol, ...bridge }: BridgeHello): void => {
      if (key !== address.bridgeKey) return void socket.destroy();
      link.notify('hello', {
        key: address.hubKey,
        protocol: LINK_PROTOCOL_VERSION,
        version: manifest.version,
      });
      updateBridge({ ...bridge, attachedAt: Date.now(), compatible: protocol === LINK_PROTOCOL_VERSION });
    };
    const link = new Link(socket, {
      onNotification(...notification) {
        const [name, value] = notification;
        const bridge = sockets.get(socket);
        if (!bridge) return handleHello(value as BridgeHello);
        if (!bridge.compatible || !isRelayMethod(name, 'notification')) return;
        supervisor.notify(...notification);
        if (name === 'reportServer')
          updateBridge({ ...bridge, report: { ...bridge.report, ...value, tools: undefined } });
      },
      async onRequest(request, signal) {
        if (!sockets.get(socket)?.compatible || !isRelayMethod(request.method, 'request')) {
          throw createEngineUnavailableError('The app does not take this request.');
        }
        return supervisor
          .request(request, signal)
          .finally(() => scheduleGarbageCollection(request.payload?.length ?? 0));
      },
      onClose() {
        const wasAttached = sockets.get(socket) !== undefined;
        sockets.delete(socket);
        if (wasAttached) changes.emit();
      },
    });
  }

  const stopListening = await listenOnPrivateSocket(options.home, acceptConnection);
  supervisor.ensureStarted();
  return {
    engine: { ...createEngineClient(supervisor), setSecrets: async (secrets) => supervisor.setSecrets(secrets) },
    onEvent: events.subscribe,
    listBridges: () => [...sockets.values()].filter((bridge) => bridge !== undefined),
    onBridgesChange: changes.subscribe,
    close() {
      stopListening();
      for (const socket of sockets.keys()) socket.destroy();
      return supervisor.close();
    },
  };
}

function createEmitter<T>(): { subscribe: (listener: (value: T) => void) => () => void; emit: (value: T) => void } {
  const listeners = new Set<(value: T) => void>();
  return {
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    // Deferred, so that an exception in a listener cannot close the link that delivered the event.
    emit: (value) => listeners.forEach((listener) => queueMicrotask(() => listener(value))),
  };
}
