"""The real Spark operator with a real spark-submit. No driver runs, so `executor_of` plays its part."""

import contextlib
import re

from tests.bed.tools import operator_file
from tests.volcano.operators import running_operator
from tests.volcano.workloads import pod

SUBMIT = "spark/bin/spark-submit"
FILES = ("spark-operator", "spark-operator-chart/Chart.yaml", SUBMIT)
SETTINGS = (
    "controller.batchScheduler.enable=true",
    "webhook.enable=true",
    "controller.leaderElection.enable=false",
    "webhook.leaderElection.enable=false",
    "spark.serviceAccount.name=spark",
)


@contextlib.contextmanager
def running_spark_operator(stack, release, namespaces):
    env = {
        "SPARK_HOME": str(operator_file(SUBMIT).parents[1]),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SUBMIT_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # a quicker start
        "KUBERNETES_SERVICE_HOST": "127.0.0.1",
        "KUBERNETES_SERVICE_PORT": str(stack.cluster.port),
    }
    settings = (*SETTINGS, f"spark.jobNamespaces={{{','.join(namespaces)}}}")
    with running_operator(stack, FILES[0], release, settings, env=env) as operator:
        probe = spark_application("probe")
        operator.wait_for(lambda: not stack.cluster.refusal(probe, namespaces[0]), "the operator's webhook")
        yield operator


def spark_application(name, queue=None, *, executors=2):
    size = {"cores": 1, "memory": "512m", "labels": {"app": name}}
    spec = {
        "type": "Scala",
        "mode": "cluster",
        "sparkVersion": "4.0.1",
        "image": "work",
        "mainClass": "org.apache.spark.examples.SparkPi",
        "mainApplicationFile": "local:///opt/spark/examples/jars/spark-examples.jar",
        "batchScheduler": "volcano",
        "batchSchedulerOptions": {"queue": queue} if queue else {},
        "driver": size | {"serviceAccount": "spark"},
        "executor": size | {"instances": executors},
    }
    kind = {"apiVersion": "sparkoperator.k8s.io/v1beta2", "kind": "SparkApplication"}
    return {**kind, "metadata": {"name": name}, "spec": spec}


def executor_of(cluster, driver, number):
    """A pod with the labels and annotations that spark-submit told the driver to give its executors."""
    about = driver["metadata"]
    volume = next(each for each in driver["spec"]["volumes"] if each["name"] == "spark-conf-volume-driver")
    properties = cluster.get("ConfigMap", volume["configMap"]["name"], about["namespace"])["data"]["spark.properties"]

    def told(what):
        return dict(re.findall(rf"^spark\.kubernetes\.executor\.{what}\.(.+?)=(.*)$", properties, re.MULTILINE))

    executor = pod(f"{about['name']}-exec-{number}", annotations=told("annotation"), restartPolicy="Never")
    executor["spec"]["containers"][0]["name"] = "spark-kubernetes-executor"
    owner = {"apiVersion": "v1", "kind": "Pod", "name": about["name"], "uid": about["uid"], "controller": True}
    labels = told("label") | {"spark-role": "executor", "spark-exec-id": str(number)}
    executor["metadata"] |= {"labels": labels, "ownerReferences": [owner]}
    return executor
