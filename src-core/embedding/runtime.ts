import type * as Onnx from 'onnxruntime-node';

export type Runtime = typeof Onnx;

/** Loads the native library. It uploads usage events and stores a device id unless the variable is set first. */
export async function loadRuntime(): Promise<Runtime> {
  process.env['ORT_DISABLE_TELEMETRY'] = '1';
  return (await import('onnxruntime-node')).default;
}
