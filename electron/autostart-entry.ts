/** Formats a freedesktop.org desktop entry that runs `command`. */
export function formatAutostartEntry(command: string[]): string {
  return `[Desktop Entry]\nType=Application\nName=Winnow\nExec=${command.map(quoteArgument).join(' ')}\nTerminal=false\n`;
}

/** Exec is unescaped twice: first as a value of the file, then as a command line. */
function quoteArgument(argument: string): string {
  const escaped = argument.replace(/["`$\\]/g, '\\$&').replaceAll('%', '%%');
  return `"${escaped.replaceAll('\\', '\\\\').replaceAll('\n', '\\n')}"`;
}
