// Renders the PNG files in build/icons from mark.svg. Run it after changing either: node build/scripts/icons.ts
import { _electron } from '@playwright/test';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ensureElectronDist, projectRoot, rootFlags } from './electron-dist.ts';

const directory = join(projectRoot, 'build/icons');
const shapes = readFileSync(join(directory, 'mark.svg'), 'utf8').replace(/<\/?svg[^>]*>/g, '');

const drawMark = (fill: string, scale: number): string =>
  `<g fill="${fill}" transform="translate(16 16) scale(${scale}) translate(-16 -16)">${shapes}</g>`;

/** Adds `badge` in the lower right corner, with a transparent ring around it. */
const addBadge = (drawing: string, badge: string): string =>
  `<mask id="ring"><rect width="32" height="32" fill="#fff"/><circle cx="25" cy="25" r="9"/></mask>
   <g mask="url(#ring)">${drawing}</g>${badge}`;
const drawDot = (fill: string): string => `<circle cx="25" cy="25" r="7" fill="${fill}"/>`;
const drawPauseBars = (fill: string): string => `<path d="M22 21v8M28 21v8" stroke="${fill}" stroke-width="3"/>`;

// Windows and Linux do not tint tray icons, so these have a background that is visible on any panel colour.
const drawTile = (fill: string): string =>
  `<rect width="32" height="32" rx="8" fill="${fill}"/>${drawMark('#fff', 0.8)}`;
const TRAY = {
  on: drawTile('#17855a'),
  paused: addBadge(drawTile('#7b8085'), drawDot('#50555a') + drawPauseBars('#fff')),
  attention: addBadge(drawTile('#17855a'), drawDot('#f97316')),
  // macOS tints images whose names end in Template.
  onTemplate: drawMark('#000', 1),
  pausedTemplate: addBadge(drawMark('#0008', 1), drawPauseBars('#000')),
  attentionTemplate: addBadge(drawMark('#000', 1), drawDot('#000')),
};

const APP = `<linearGradient id="background" x2="0" y2="1"><stop stop-color="#1c8f62"/><stop offset="1" stop-color="#0b4a33"/></linearGradient>
  <linearGradient id="grain" gradientUnits="userSpaceOnUse" x2="0" y2="32"><stop stop-color="#fff3c9"/><stop offset="1" stop-color="#f3c454"/></linearGradient>
  <rect x="3.125" y="3.125" width="25.75" height="25.75" rx="5.8" fill="url(#background)"/>${drawMark('url(#grain)', 0.6)}`;

const images = [
  { name: 'app', size: 1024, drawing: APP },
  { name: 'window', size: 128, drawing: APP },
  ...Object.entries(TRAY).flatMap(([state, drawing]) => [
    { name: `tray-${state}`, size: 16, drawing },
    { name: `tray-${state}@2x`, size: 32, drawing },
  ]),
];

const electron = await _electron.launch({
  executablePath: (await ensureElectronDist()).executable,
  args: [...rootFlags, '--disable-gpu', pathToFileURL(join(directory, 'mark.svg')).href],
});
try {
  const page = await electron.firstWindow();
  for (const { name, size, drawing } of images) {
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32" width="${size}" height="${size}">${drawing}</svg>`;
    const png = await page.evaluate<string>(`(async () => {
      const image = Object.assign(new Image(), { src: "data:image/svg+xml;base64,${btoa(svg)}" });
      await image.decode();
      const canvas = Object.assign(document.createElementNS('http://www.w3.org/1999/xhtml', 'canvas'), { width: ${size}, height: ${size} });
      canvas.getContext('2d').drawImage(image, 0, 0);
      return canvas.toDataURL().split(',')[1];
    })()`);
    writeFileSync(join(directory, `${name}.png`), png, 'base64');
  }
} finally {
  await electron.close();
}
