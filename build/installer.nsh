# Replaces electron-builder's check, which ends every process in $INSTDIR. Bridges run there, and a client does not
# restart a server whose bridge has ended. This one ends no process, and applies to the uninstaller too.
!macro customCheckAppRunning
  ${DoWhile} ${FileExists} "$INSTDIR\${APP_EXECUTABLE_FILENAME}"
    # Windows refuses write access to a running executable. Mode "a" preserves the contents.
    ClearErrors
    FileOpen $R0 "$INSTDIR\${APP_EXECUTABLE_FILENAME}" a
    ${IfNot} ${Errors}
      FileClose $R0
      ${ExitDo}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Winnow is in use, by its tray icon or by the MCP servers of a connected client.$\n$\nQuit Winnow and those clients, such as Claude Desktop, then choose Retry." /SD IDCANCEL IDRETRY`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend
