@echo off
rem Replaces winnow-launcher.exe where Windows blocks unsigned programs. Winnow rewrites this file.
setlocal DisableDelayedExpansion
if not exist "{runtime}" goto findCommand
if not exist "{script}" goto findCommand

rem These are meant for the server, which gets them back from Winnow.
setlocal EnableDelayedExpansion
if defined NODE_OPTIONS set "WINNOW_HELD_NODE_OPTIONS=!NODE_OPTIONS!"
if defined ELECTRON_RUN_AS_NODE set "WINNOW_HELD_ELECTRON_RUN_AS_NODE=!ELECTRON_RUN_AS_NODE!"
setlocal DisableDelayedExpansion
set "NODE_OPTIONS="
set "ELECTRON_RUN_AS_NODE=1"
set "WINNOW_HOME=%~dp0.."
rem One line, since cmd.exe would read the next one from a file that may have been rewritten meanwhile.
"{runtime}" "{script}" {mode} %* & call exit /b %%errorlevel%%

:findCommand
if "%~1"=="" goto reportMissing
if "%~1"=="--" goto startCommand
if "%~1"=="--name" shift
shift
goto findCommand

:startCommand
set "winnow_command="
:appendArgument
shift
if [%1]==[] goto runCommand
set winnow_command=%winnow_command% %1
goto appendArgument

:runCommand
set "winnow_command=" & call %winnow_command% & call exit /b %%errorlevel%%

:reportMissing
echo This server needs Winnow, which was moved or deleted. Open Winnow once, or remove the server. 1>&2
exit /b 127
