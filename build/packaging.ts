import type { Configuration } from 'electron-builder';
import type { ElectronDist } from './scripts/electron-dist.ts';

export function createPackagingConfig(electron: ElectronDist): Configuration {
  return {
    appId: 'app.winnow.desktop',
    artifactName: '${name}-${version}-${os}-${arch}.${ext}',
    directories: { output: 'release', buildResources: 'build/icons' },
    electronDist: electron.directory,
    electronVersion: electron.version,
    // Bridges run dist/core with plain Node, so it must not be inside an asar archive.
    asar: false,
    npmRebuild: false,
    publish: null,
    icon: 'build/icons/app.png',
    files: ['dist', '!dist/core/compile-cache', 'build/icons/*.png', 'LICENSE'],
    mac: {
      target: ['dmg', 'zip'],
      category: 'public.app-category.productivity',
      extendInfo: { LSUIElement: true },
      // Signs ad hoc: Apple silicon reports an unsigned app as damaged. The hardened runtime would reject its libraries.
      identity: '-',
      hardenedRuntime: false,
    },
    win: { target: ['nsis', 'zip'] },
    nsis: { oneClick: true, perMachine: false, include: 'build/installer.nsh' },
    // No AppImage: it is mounted only while it runs, and bridges need its files when the app is not running.
    linux: { target: ['tar.gz'], category: 'Utility' },
  };
}
