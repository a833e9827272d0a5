"""Every action that a playbook may name. To add one, add its class here."""

from probar_tui.actions import (
    accessible,
    download,
    forms,
    http,
    network,
    page,
    pointer,
    reuse,
    shell,
    snapshot,
    waiting,
)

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
    | page.History
    | pointer.Scroll
    | forms.SetChecked
    | forms.Key
    | network.Connection
    | network.AssertRequest
    | download.Download
    | reuse.Do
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
