import { QueryClient, useMutation, useQuery, type UseMutationResult, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useRef } from 'react';
import type { AppEvent, Input, Output, RequestName, WindowBridge } from '../src-core/api/ipc-contract.ts';
import { showToast } from './ui/toasts.tsx';

declare const winnow: WindowBridge;

// No polling: the main process sends invalidations. Requests use IPC, so they must also run while offline.
export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

winnow.subscribe((event) => {
  if (event.type !== 'stale') return;
  for (const name of event.requests) void queryClient.invalidateQueries({ queryKey: [name] });
});

// While the window was unfocused, the user may have edited a client's config file, or started or stopped a provider.
window.addEventListener('focus', () => {
  for (const name of ['listClients', 'inspectProvider']) void queryClient.invalidateQueries({ queryKey: [name] });
});

export async function sendRequest<Name extends RequestName>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  const reply = await winnow.request(name, input);
  if ('error' in reply) throw new Error(reply.error);
  return reply.value;
}

interface IpcQueryOptions {
  enabled?: boolean;
  /** Keeps the previous data while the request for a new input is pending. */
  keepPreviousData?: boolean;
}

export function useIpcQuery<Name extends RequestName>(
  name: Name,
  input: Input<Name>,
  { enabled = true, keepPreviousData = false }: IpcQueryOptions = {},
): UseQueryResult<Output<Name>> {
  return useQuery<Output<Name>>({
    queryKey: [name, input],
    queryFn: () => sendRequest(name, input),
    enabled,
    placeholderData: (previousData) => (keepPreviousData ? previousData : undefined),
  });
}

export type IpcMutation<Name extends RequestName> = UseMutationResult<Output<Name>, Error, Input<Name>>;

/** Shows an error as a toast, unless `inlineError` is set because the caller renders it. */
export function useIpcMutation<Name extends RequestName>(name: Name, { inlineError = false } = {}): IpcMutation<Name> {
  return useMutation({
    mutationFn: (input: Input<Name>) => sendRequest(name, input),
    onError: (error) => (inlineError ? undefined : showToast(error.message, 'danger')),
    // An input may contain an API key, which must not stay in the mutation cache.
    gcTime: 0,
  });
}

/** Clears the result or error of `mutation` when any of `inputs` changes, since it describes the previous ones. */
export function useResetOnChange(mutation: { isPending: boolean; reset: () => void }, inputs: unknown[]): void {
  const inputKey = JSON.stringify(inputs);
  const previousKey = useRef(inputKey);
  useEffect(() => {
    if (mutation.isPending) return;
    if (previousKey.current !== inputKey) mutation.reset();
    previousKey.current = inputKey;
  });
}

export function useAppEvent(listener: (event: AppEvent) => void): void {
  const onEvent = useEffectEvent(listener);
  useEffect(() => winnow.subscribe((event) => onEvent(event)), []);
}
