import { join, resolve } from 'node:path';
import { getWinnowHome } from '../src-core/system/home.ts';

/** This code runs from dist/electron, in a checkout and in the packaged app alike. */
const root = resolve(import.meta.dirname, '../..');

export const home = getWinnowHome();
export const appRoot = root;
export const commandScript = join(root, 'dist/core/winnow.js');
export const embeddingScript = join(root, 'dist/core/embedding-process.js');
export const engineScript = join(root, 'dist/core/engine-process.js');
export const preloadScript = join(root, 'dist/electron/preload.cjs');
export const rendererDirectory = join(root, 'dist/renderer');
export const getIconPath = (name: string): string => join(root, 'build/icons', `${name}.png`);
