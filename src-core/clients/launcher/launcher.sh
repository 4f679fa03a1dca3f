#!/bin/sh
# Starts an MCP server through Winnow, or directly when Winnow is missing. Winnow rewrites this file.
#   winnow-launcher --name NAME -- COMMAND [ARGUMENT...]
#   winnow-launcher --name NAME --url URL
# It uses only shell builtins, and replaces itself with exec.

winnow_bin=${0%/*}
{
  read -r winnow_format
  read -r winnow_mode
  IFS= read -r winnow_runtime
  IFS= read -r winnow_script
} 2>/dev/null <"$winnow_bin/target"

# The shell exports these itself, unless they came from a shell before it. Only bash counts itself in SHLVL.
case ${BASH_VERSION:+bash}$SHLVL in '' | bash1) unset PWD OLDPWD SHLVL ;; esac

if [ "$winnow_format" = 1 ] && [ -x "$winnow_runtime" ] && [ -f "$winnow_script" ]; then
  # These are meant for the server, which gets them back from Winnow.
  [ -z "$NODE_OPTIONS" ] || export WINNOW_HELD_NODE_OPTIONS="$NODE_OPTIONS"
  [ -z "$ELECTRON_RUN_AS_NODE" ] || export WINNOW_HELD_ELECTRON_RUN_AS_NODE="$ELECTRON_RUN_AS_NODE"
  unset NODE_OPTIONS
  export ELECTRON_RUN_AS_NODE=1 WINNOW_HOME="${winnow_bin%/*}"
  exec "$winnow_runtime" "$winnow_script" "$winnow_mode" "$@"
fi

while [ $# -gt 1 ]; do
  case $1 in
    --) shift && exec "$@" ;;
    --name) shift ;;
  esac
  shift
done
echo 'This server needs Winnow, which was moved or deleted. Open Winnow once, or remove the server.' >&2
exit 127
