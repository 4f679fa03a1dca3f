name: App

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  app:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest, ubuntu-24.04]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    env:
      CSC_IDENTITY_AUTO_DISCOVERY: 'false'
      # The ad hoc signature uses no secret, so pull requests get it too.
      CSC_FOR_PULL_REQUEST: 'true'
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
          cache: npm
      - name: Install a desktop, and allow user namespaces for Chromium's sandbox and the client tests
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y xvfb openbox trayer xdotool libgtk-3-0t64 libnss3 libasound2t64 libgbm1
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci
      - name: Run the unit tests
        if: runner.os == 'Linux'
        run: npm test
      - name: Run the slow tests
        if: runner.os == 'Linux'
        run: npm run test:slow
      - name: Test the real clients
        if: runner.os == 'Linux'
        run: npm run test:clients
      - name: Test the batch launcher
        if: runner.os == 'Windows'
        run: npx vitest run --project unit test/clients/batch-launcher.test.ts
      - name: Test the packaged app (all of it on Linux, the smoke test elsewhere)
        run: npm run test:e2e
      - run: npm run package
      - name: Verify the signature
        if: runner.os == 'macOS'
        run: codesign --verify --deep --strict release/mac*/Winnow.app
      - name: Upload the installers
        uses: actions/upload-artifact@v7
        with:
          name: winnow-${{ runner.os }}-${{ runner.arch }}
          path: |
            release/winnow-*.dmg
            release/winnow-*.exe
            release/winnow-*.zip
            release/winnow-*.tar.gz
          if-no-files-found: error
          compression-level: 0
      - name: Upload the screenshots
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: test-results-${{ runner.os }}
          path: test-results
          if-no-files-found: ignore
