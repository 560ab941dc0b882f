"""Closes a device's websocket as soon as the device may no longer have it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY_VIOLATION = 1008
_CHECK_SECONDS = 0.2
_CLOSE_SECONDS = 1


async def serve_while_allowed(
    app: ASGIApp, scope: Scope, receive: Receive, send: Send, refusal: Callable[[], str | None]
) -> None:
    """Run the websocket until `refusal` gives a reason to close it.

    Another process revokes a device, so the files are checked before each message in either
    direction, and at intervals while nothing is sent.
    """
    reason: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    def is_refused() -> bool:
        if not reason.done() and (found := refusal()):
            reason.set_result(found)
        return reason.done()

    async def checked_receive() -> Message:
        message = await receive()
        if is_refused():
            await asyncio.Event().wait()  # This task is about to be cancelled.
        return message

    async def checked_send(message: Message) -> None:
        if not is_refused():
            await send(message)

    serving = asyncio.ensure_future(app(scope, checked_receive, checked_send))
    try:
        while not serving.done() and not is_refused():
            await asyncio.wait(
                [serving, reason], timeout=_CHECK_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
    finally:
        serving.cancel()
        await asyncio.wait([serving])
    if not serving.cancelled():
        serving.result()
    if reason.done():
        closing = {"type": "websocket.close", "code": _POLICY_VIOLATION, "reason": reason.result()}
        # The device may have left already, or have stopped reading.
        with suppress(OSError, RuntimeError):
            await asyncio.wait_for(send(closing), _CLOSE_SECONDS)
