"""This package gives an app a virtual time. It runs in the keeper, on the tracer of `pinning`.

The app reads the time from a `virtual_clock`, which stands still unless textmcp moves it. Each wait
with a timeout is made endless by `timed_waits`, which puts its deadline in the `schedule`.
`signal_timers` and `timer_files` do the same for timers, and `spinning` for a loop that reads the
clock instead of waiting.

`time_driver` moves the time. It waits until `blocked_threads` finds that nothing in the app runs,
and `outside_requests` that no answer is on its way from another program. Then it sets the clock to
the earliest deadline, ends that wait, and begins again. `app_io` tells it when the app has drawn.
Meanwhile `turns` lets only one thread run at a time, so that their order is no matter of chance.
"""
