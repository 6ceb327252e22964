; The Windows installer, for one user and with no administrator. pack.py defines VERSION, BUNDLE and INSTALLER.
; Run silently (/S), it answers no to every question but that about an earlier Unseen.
Unicode true
; Debian's NSIS can make a 64-bit installer, which is the only kind that Wine runs without its 32-bit half.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
  Target amd64-unicode
!endif
Name "Unseen ${VERSION}"
OutFile "${INSTALLER}"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma
InstallDir "$LOCALAPPDATA\Programs\Unseen"

!include LogicLib.nsh
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\Unseen"
!define CLASSES "Software\Classes"
!define KIND "Unseen.Study"
!define SHORTCUT "$SMPROGRAMS\Unseen.lnk"
InstallDirRegKey HKCU "${LISTING}" InstallLocation

Page directory
Page instfiles
UninstPage uninstConfirm
UninstPage instfiles

Section
  ReadRegStr $R0 HKCU "${LISTING}" InstallLocation
  ${If} $R0 == $INSTDIR
  ${AndIf} ${FileExists} "$INSTDIR\Unseen.exe"
    MessageBox MB_YESNO "Replace the Unseen that is installed? Your studies are not touched." /SD IDYES IDYES +2
      Abort
    ClearErrors
    Delete "$INSTDIR\Unseen.exe"
    ${If} ${Errors}
      MessageBox MB_OK "Close Unseen, and run this again." /SD IDOK
      Abort
    ${EndIf}
    RMDir /r "$INSTDIR\_internal"
  ${ElseIf} ${FileExists} "$INSTDIR\Unseen.exe"
  ${OrIf} ${FileExists} "$INSTDIR\_internal\*.*"
  ${OrIf} ${FileExists} "$INSTDIR\Uninstall.exe"
  ${OrIf} ${FileExists} "$INSTDIR\THIRD-PARTY-NOTICES.txt"
    MessageBox MB_OK "$INSTDIR holds another program's files. Choose an empty folder." /SD IDOK
    Abort
  ${EndIf}
  SetOutPath $INSTDIR
  File /r "${BUNDLE}\*.*"
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  WriteRegStr HKCU "${LISTING}" DisplayName Unseen
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "$INSTDIR\Unseen.exe"
  WriteRegStr HKCU "${LISTING}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1

  ReadRegDWORD $R1 HKCU "${LISTING}" MadeShortcut
  ${If} $R1 != 1
  ${AndIf} ${FileExists} "${SHORTCUT}"
    MessageBox MB_YESNO "The Start menu has another entry called Unseen. Replace it?" /SD IDNO IDNO associate
  ${EndIf}
  CreateDirectory $SMPROGRAMS
  CreateShortcut "${SHORTCUT}" "$INSTDIR\Unseen.exe"
  WriteRegDWORD HKCU "${LISTING}" MadeShortcut 1

  associate:
  ReadRegStr $R1 HKCU "${CLASSES}\.unseen" ""
  ReadRegStr $R2 HKCU "${CLASSES}\$R1\shell\open\command" ""
  ${If} $R1 != ""
  ${AndIf} $R2 != '"$INSTDIR\Unseen.exe" "%1"'
    MessageBox MB_YESNO ".unseen files open in another program. Open them in this one?" /SD IDNO IDNO done
  ${EndIf}
  WriteRegStr HKCU "${CLASSES}\.unseen" "" ${KIND}
  WriteRegStr HKCU "${CLASSES}\${KIND}" "" "Unseen study"
  WriteRegStr HKCU "${CLASSES}\${KIND}\DefaultIcon" "" "$INSTDIR\Unseen.exe,0"
  WriteRegStr HKCU "${CLASSES}\${KIND}\shell\open\command" "" '"$INSTDIR\Unseen.exe" "%1"'
  ; SHCNE_ASSOCCHANGED, so that Explorer notices.
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
  done:
SectionEnd

Section Uninstall
  ClearErrors
  Delete "$INSTDIR\Unseen.exe"
  ${If} ${Errors}
    MessageBox MB_OK "Close Unseen, and run this again." /SD IDOK
    Abort
  ${EndIf}
  ReadRegStr $R2 HKCU "${CLASSES}\${KIND}\shell\open\command" ""
  ${If} $R2 == '"$INSTDIR\Unseen.exe" "%1"'
    DeleteRegKey HKCU "${CLASSES}\${KIND}"
    ReadRegStr $R1 HKCU "${CLASSES}\.unseen" ""
    ${If} $R1 == ${KIND}
      DeleteRegKey HKCU "${CLASSES}\.unseen"
    ${EndIf}
  ${EndIf}
  ReadRegDWORD $R1 HKCU "${LISTING}" MadeShortcut
  ${If} $R1 == 1
    Delete "${SHORTCUT}"
  ${EndIf}
  DeleteRegKey HKCU "${LISTING}"
  ; By name, so that anything of the user's in the folder stays.
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\THIRD-PARTY-NOTICES.txt"
  Delete "$INSTDIR\Uninstall.exe"
  RMDir $INSTDIR
SectionEnd
