"""What a command can use while it runs.

`Context` is the `ctx` parameter. Behind it are the progress bar, child processes, the asyncio loop,
and the cancellation that stops those when the caller gives up.
"""
