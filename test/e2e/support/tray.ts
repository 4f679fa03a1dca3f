import { basename } from 'node:path';
import type { ElectronApplication } from '@playwright/test';
import { execa } from 'execa';
import { vi } from 'vitest';

const runXdotool = async (...args: (string | number)[]) =>
  (await execa('xdotool', args.map(String), { reject: false })).stdout;

/** The screen coordinates of the first tray icon. */
const ICON_POSITION = [16, 16];

export const clickIcon = (mouseButton: 1 | 3) => runXdotool('mousemove', ...ICON_POSITION, 'click', mouseButton);

/** The row count when the menu has no attention items. */
const MENU_ROWS = 7;

/** Returns the geometry of the open menu: the X11 window directly below the icon. */
async function findMenuGeometry() {
  const output = await runXdotool('search', '--onlyvisible', '--maxdepth', 1, '--name', '', 'getwindowgeometry', '%@');
  return [...output.matchAll(/Position: (\d+),(\d+).*\n.*Geometry: \d+x(\d+)/g)]
    .map(([, x, y, height]) => ({ x: Number(x), y: Number(y), height: Number(height) }))
    .find(({ x, y, height }) => x < 32 && y < 48 && height > 100 && height < 400);
}

/** Opens the tray menu and clicks the row at `rowIndex`, using real pointer events. */
export async function clickInTrayMenu(rowIndex: number) {
  await clickIcon(3);
  const { x, y, height } = await vi.waitUntil(findMenuGeometry, 30_000);
  // The menu ignores clicks while it is opening.
  await runXdotool(
    'mousemove',
    x + 60,
    Math.round(y + ((rowIndex + 0.5) * height) / MENU_ROWS),
    'sleep',
    0.7,
    'click',
    1,
  );
}

/** Records the app's later `Tray` calls, since a menu's text cannot be read through X11. */
export async function watchTray(app: ElectronApplication) {
  const recordedCalls = await app.evaluateHandle(({ Tray }) => {
    const last: any = {};
    for (const method of ['setImage', 'setContextMenu'] as const) {
      const originalMethod: any = Reflect.get(Tray.prototype, method);
      Tray.prototype[method] = function (value: unknown) {
        originalMethod.call(this, (last[method] = value));
      };
    }
    return last;
  });
  return {
    getIcon: async () => basename(await recordedCalls.evaluate((last) => last.setImage ?? '')),
    getLabels: () =>
      recordedCalls.evaluate((last): string[] =>
        (last.setContextMenu?.items ?? []).map((item: any) => (item.checked ? '✓ ' : '') + item.label).filter(Boolean),
      ),
    clickItem: (label: string) =>
      recordedCalls.evaluate(
        (last, text) => void last.setContextMenu.items.find((item: any) => item.label.includes(text)).click(),
        label,
      ),
  };
}
