"""Alerts on a ranking disparity, a group's share of the votes, and a sync that keeps failing.

`rules` and `health` decide what is open, `ledger` stores each change together with its message,
and `delivery` sends the messages.
"""
