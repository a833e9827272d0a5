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


def chromium_flags(users_flags: Sequence[str]) -> list[str]:
    disabled = [*_PLAYWRIGHTS_DISABLED_FEATURES.split(), *_UNUSED_PROCESSES.split()]
    return [f"--disable-features={','.join(disabled)}", *users_flags, "--use-fake-device-for-media-stream", *_WEBGPU]
