"""The RQ jobs. Each reads, calls the aggregator and writes, and is safe to run again at any time.

A job takes a `Job` and returns in how many seconds it wants to run again, if at all.
"""

# Job name -> its queue. The job is the function of that name in the module of that name.
JOBS = {
    "label": "fast",
    "sync": "slow",
    "aggregate": "slow",
    "rerank": "slow",
    "report": "slow",
    "alert": "slow",
    "decorate": "slow",
}
