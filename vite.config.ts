import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';
import { appEnvironments, rendererRoot } from './build/vite/app.ts';
import { coreEnvironment } from './build/vite/core.ts';

export default defineConfig(({ mode }) => {
  const environments = mode === 'core' ? { core: coreEnvironment } : { core: coreEnvironment, ...appEnvironments };
  return {
    root: rendererRoot,
    plugins: [react()],
    environments,
    builder: {
      async buildApp(builder) {
        for (const name of Object.keys(environments)) await builder.build(builder.environments[name]!);
      },
    },
  };
});
