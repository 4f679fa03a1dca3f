// The entry point of the child process in which `wrap` and the app run the engine.
import './regex-compilation.ts';
import { createEngine } from '../engine-server/engine.ts';
import { createWarmUpSteps } from '../engine-server/warm-up.ts';
import { serveEngine } from '../rpc/serve-engine.ts';

serveEngine(createEngine, createWarmUpSteps());
