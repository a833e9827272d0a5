"""The local app's server, in a process of its own: its CPU is then its own, and no drawing is in its latency."""

import asyncio

from probar_tui.core.child import parents_messages, tell_parent
from probar_tui.core.errors import ProbarError
from probar_tui.core.events import Bus
from probar_tui.load.route import allow_files
from probar_tui.server.app import DevServer


async def main() -> None:
    inbox = parents_messages()
    project, users = await inbox.get()
    allow_files(2 * users)
    async with DevServer(project, Bus()) as server:
        tell_parent(server.url)
        await inbox.get()


if __name__ == "__main__":
    try:
        asyncio.run(main())
    except ProbarError as error:
        tell_parent(error)
