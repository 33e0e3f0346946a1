"""Making a fault bite at the right moment."""

import threading
from contextlib import suppress

import psutil

from tests.support.service import eventually

BITES = 4
RQ_WORKER = "-m fairpanel_plugin"  # a fork keeps its supervisor's command line


def bite(proxy, behaviour, times=BITES, only=lambda call: True, provoke=lambda: None):
    """Have `behaviour` answer the next calls that `only` picks."""
    left, over = threading.Semaphore(times), []

    def misbehave(call):
        if not (only(call) and left.acquire(blocking=False)):
            return call.forward()
        reply = behaviour(call)
        over.append(call)
        return reply

    with proxy.behaving(misbehave):
        provoke()
        eventually(lambda: len(over) == times, every=0.05)


def at_next_write(rig, strike, which=lambda call: call.writes_labels, provoke=lambda: None):
    """Strike when Label Studio has made the write and the worker does not know it yet."""

    def write_then_strike(call):
        reply = call.forward()
        strike()
        return reply

    bite(rig.api, write_then_strike, 1, which, provoke)


def for_some_votes(rig):
    wanted = rig.voter.actions + BITES
    eventually(lambda: rig.voter.actions >= wanted, every=0.05)


def kill(rig, program):
    processes = [process for process in rig.own_processes() if _runs(process, program)]
    assert processes
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _runs(process, program):
    with suppress(psutil.NoSuchProcess):
        return program in " ".join(process.cmdline())
    return False
