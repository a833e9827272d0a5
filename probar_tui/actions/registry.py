"""Every action that a playbook may name. To add one, add its class here."""

from probar_tui.actions import accessible, forms, http, page, pointer, shell, snapshot, waiting

AnyAction = (
    pointer.Click
    | forms.Type
    | forms.Press
    | pointer.Hover
    | pointer.Drag
    | pointer.Tap
    | pointer.Swipe
    | forms.Select
    | forms.Upload
    | page.Navigate
    | page.Script
    | page.Screenshot
    | waiting.Assert
    | waiting.Wait
    | page.Permissions
    | http.Http
    | shell.Shell
    | snapshot.Snapshot
    | accessible.Accessible
)
