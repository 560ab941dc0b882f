def deliver(sinks):
    return []


def enqueue(findings, sinks):
    raise NotImplementedError
