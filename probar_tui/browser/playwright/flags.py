"""The arguments that probar starts Chromium with."""

from collections.abc import Sequence

_PLAYWRIGHTS_DISABLED_FEATURES = (
    "AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose DialMediaRouteProvider GlobalMediaControls"
    " HttpsUpgrades LensOverlay MediaRouter PaintHolding ThirdPartyStoragePartitioning"
    " BlockOriginHeaderModificationOnRedirect AvoidCorsURLLoaderRestartOnRedirect Translate AutoDeElevate"
    " OptimizationHints NetworkTimeServiceQuerying AimEnabled msForceBrowserSignIn"
    " msEdgeUpdateLaunchServicesPreferredVersion"
)
"""Chromium reads only the last --disable-features, so ours has to repeat Playwright's. A test keeps them in step."""
_UNUSED_PROCESSES = "WebUIOmniboxPopup WebUIOmniboxAimPopup SpareRendererForSitePerProcess"
"""For each new context, Chromium would start renderers for its address bar and a spare one: half of a tab's cost."""
_WEBGPU = ("--enable-unsafe-webgpu",)
"""Without it, a machine with no GPU has no WebGPU adapter."""


FOR_DEBUGGING = "--disable-features=WebAssemblyTrapHandler"
"""V8 finds a bad address by a signal, and the page crashes if a debugger is attached then. Plain checks are slower."""
_LISTS = {"--disable-features": ",", "--js-flags": " "}
"""Flags of which Chromium reads only the last, and what stands between their items."""


def chromium_flags(users_flags: Sequence[str]) -> list[str]:
    disabled = [*_PLAYWRIGHTS_DISABLED_FEATURES.split(), *_UNUSED_PROCESSES.split()]
    flags = [f"--disable-features={','.join(disabled)}", *users_flags, "--use-fake-device-for-media-stream", *_WEBGPU]
    for name, separator in _LISTS.items():
        if items := [flag.partition("=")[2] for flag in flags if flag.startswith(f"{name}=")]:
            flags = [f"{name}={separator.join(items)}", *(flag for flag in flags if not flag.startswith(f"{name}="))]
    return flags
