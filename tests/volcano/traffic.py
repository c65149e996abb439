"""Jobs that keep arriving and finishing while a test changes the cluster under them."""

import itertools
import threading
import time
from collections import Counter

from tests.bed import ApiError
from tests.volcano.workloads import vcjob

JOB_CPUS = 2
_LIFETIME = 5


class Traffic:
    """Every job names `volcano` and one of the queues. Pods of other names than `arrival-*` never finish."""

    def __init__(self, stack, queues, pause):
        self.stack, self.queues, self.pause = stack, queues, pause
        self.jobs, self.refusals, self.peak = {}, [], Counter()
        self._started, self._arriving, self._done = {}, threading.Event(), threading.Event()
        self._errors = []

    def __enter__(self):
        self._arriving.set()
        self._threads = [threading.Thread(target=self._guard, args=(each,)) for each in (self._submit, self._finish)]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        for thread in self._threads:
            thread.join()
        if self._errors:
            raise self._errors[0]

    def _guard(self, work):
        try:
            work()
        except Exception as error:
            self._errors.append(error)

    def _submit(self):
        for number, queue in enumerate(itertools.cycle(self.queues)):
            if self._done.wait(self.pause):
                return
            if self._arriving.is_set():
                try:
                    self.stack.cluster.create(vcjob(f"arrival-{number}", "volcano", queue))
                    self.jobs[f"arrival-{number}"] = queue
                except ApiError as error:
                    self.refusals.append(error.message)

    def _finish(self):
        while not self._done.wait(0.5):
            pods = self.stack.cluster.list("Pod", "default", fields="spec.nodeName!=,status.phase!=Succeeded")
            self.peak |= Counter(queue_of(pod) for pod in pods)
            for pod in (each for each in pods if each["status"]["phase"] == "Running"):
                age = time.monotonic() - self._started.setdefault(pod["metadata"]["uid"], time.monotonic())
                if age > _LIFETIME and pod["metadata"]["name"].startswith("arrival-"):
                    self.stack.kubelet.finish(pod)

    def next_pools(self):
        """For each queue, the pools in which a job runs that arrives from now on."""
        earlier = set(self.jobs)

        def first_of_each():
            new = {queue: name for name, queue in reversed(list(self.jobs.items())) if name not in earlier}
            return len(new) == len(self.queues) and new

        return {queue: self._pools(name) for queue, name in self.stack.kubelet.wait_for(first_of_each, "jobs").items()}

    def _pools(self, job):
        def nodes():
            found = [pod["spec"].get("nodeName") for pod in self.stack.pods(job)]
            return len(found) == JOB_CPUS and all(found) and set(found)

        return self.stack.kubelet.wait_for(nodes, f"the pods of {job} to be bound", timeout=300)

    def drain(self):
        self._arriving.clear()

        def unfinished():
            phases = {job["metadata"]["name"]: job.get("status", {}) for job in self.stack.cluster.list("vcjob")}
            return [
                name for name in list(self.jobs) if phases.get(name, {}).get("state", {}).get("phase") != "Completed"
            ]

        self.stack.kubelet.wait_for(lambda: not unfinished(), "every job to finish", timeout=400, interval=1)


def queue_of(pod):
    return pod["metadata"]["annotations"]["volcano.sh/queue-name"]
