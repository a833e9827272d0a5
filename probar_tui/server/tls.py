"""A certificate for this machine, made once and kept: a browser's exception holds only for the same certificate."""

import hashlib
import ssl
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import platformdirs
import trustme

from probar_tui.core.errors import InputError, Location, SetupError
from probar_tui.core.storage import write_atomically

# Safari refuses a certificate that is valid for much longer than two years.
_LIFE = timedelta(days=365)
_RENEW_AFTER = timedelta(days=330)


def folder() -> Path:
    return platformdirs.user_data_path("probar", appauthor=False) / "tls"


def authority_file() -> Path:
    """What a user adds to their trusted certificates. It holds no key."""
    return folder() / "probar-ca.pem"


def server_context(names: Iterable[str]) -> ssl.SSLContext:
    wanted = sorted({"localhost", "127.0.0.1", "::1", *names})
    try:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        authority = _authority()
        digest = hashlib.sha256(" ".join(wanted).encode() + authority.cert_pem.bytes()).hexdigest()[:16]
        leaf, now = folder() / f"server-{digest}.pem", datetime.now(UTC)
        if not leaf.exists() or now - datetime.fromtimestamp(leaf.stat().st_mtime, UTC) > _RENEW_AFTER:
            write_atomically(leaf, _issue(authority, wanted, now), is_private=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(leaf)
    except (OSError, ValueError) as error:
        hint = "Delete this folder, and probar makes new ones."
        raise SetupError(f"Cannot use the stored certificates: {error}", hint, Location(folder())) from error
    return context


def _issue(authority: trustme.CA, names: list[str], now: datetime) -> bytes:
    try:
        issued = authority.issue_cert(*names, not_before=now - timedelta(days=1), not_after=now + _LIFE)
    except ValueError as error:
        raise InputError(f"No certificate can name {', '.join(names)}: {error}.", "Check --allow-host.") from error
    return issued.private_key_and_cert_chain_pem.bytes()


def _authority() -> trustme.CA:
    # Key and certificate share a file, so that two probars starting at once cannot leave one of each.
    stored = folder() / "probar-ca-key.pem"
    if not stored.exists():
        made = trustme.CA(organization_name="probar", organization_unit_name="Local development")
        write_atomically(stored, made.private_key_pem.bytes() + made.cert_pem.bytes(), is_private=True)
    both = stored.read_bytes()
    authority = trustme.CA.from_pem(cert_bytes=both, private_key_bytes=both)
    write_atomically(authority_file(), authority.cert_pem.bytes())
    return authority
