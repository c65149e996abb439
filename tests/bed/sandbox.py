"""Turns a pod's containers into local processes. Only paths and listen addresses are rewritten.

Each is held to its security context, where this machine allows that.
"""

import base64
import random
import re
import shutil
import tempfile
import threading
from pathlib import Path

from tests.bed import confinement, images
from tests.bed.process import Process

SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


class Absent(Exception):
    """A ConfigMap or Secret that the pod needs does not exist yet."""


def _loopback_address():
    pick = random.SystemRandom().randrange
    return f"127.{pick(128, 255)}.{pick(256)}.{pick(1, 255)}"


class Sandbox:
    """`address` stands in for the pod's IP and `localhost` for its 127.0.0.1, so that ports stay as rendered."""

    def __init__(self, cluster, pod):
        self.cluster, self.pod = cluster, pod
        self.name, self.namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
        self.address, self.localhost = _loopback_address(), _loopback_address()
        self.folder = Path(tempfile.mkdtemp(prefix="pod-", dir=cluster.folder))
        self.token = cluster.as_service_account(pod["spec"]["serviceAccountName"], self.namespace).token
        specs = [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]
        self.containers = {spec["name"]: Container(self, spec) for spec in specs}

    def replace_token(self, token):
        """Swaps the mounted token, as a kubelet does before the old one expires."""
        self.token = token
        for container in self.containers.values():
            container.sync_volumes()

    def field(self, path):
        if keyed := re.fullmatch(r"metadata\.(labels|annotations)\['(.*)'\]", path):
            return self.pod["metadata"].get(keyed[1], {}).get(keyed[2], "")
        if path in ("status.podIP", "status.hostIP"):
            return self.address
        part, key = path.split(".")
        return self.pod[part].get(key, "")

    def data(self, kind, name, source):
        """The files that a ConfigMap or Secret gives, by path."""
        found = self.cluster.get(kind, name, self.namespace)
        if not found:
            if source.get("optional"):
                return {}
            raise Absent(f"{kind} {name} not found")
        data = found.get("data", {})
        if kind == "Secret":
            data = {key: base64.b64decode(value).decode() for key, value in data.items()}
        return {item["path"]: data[item["key"]] for item in source["items"]} if "items" in source else data

    def files(self, source):
        """The files of a volume, or of one source of a projected volume."""
        match source:
            case {"projected": {"sources": parts}}:
                return {path: text for part in parts for path, text in self.files(part).items()}
            case {"configMap": config}:
                return self.data("ConfigMap", config["name"], config)
            case {"secret": secret}:
                return self.data("Secret", secret.get("secretName") or secret["name"], secret)
            case {"serviceAccountToken": token}:
                return {token["path"]: self.token}
            case {"downwardAPI": {"items": items}}:
                return {item["path"]: self.field(item["fieldRef"]["fieldPath"]) for item in items}
        return {}


class Container:
    def __init__(self, sandbox, spec):
        self.sandbox, self.spec, self.name = sandbox, spec, spec["name"]
        self.folder = sandbox.folder / self.name
        self.folder.mkdir()
        self.log = self.folder / "log"
        self.log.touch()
        volumes = {volume["name"]: volume for volume in sandbox.pod["spec"].get("volumes", [])}
        self._volumes, self._empty_volumes = {}, {}
        self.paths = images.image_files(spec)
        for mount in spec.get("volumeMounts", []):
            volume = volumes[mount["name"]]
            # Paths inside a mounted file are rewritten for one container, so only an emptyDir can be shared.
            folder = (sandbox.folder if "emptyDir" in volume else self.folder) / f".{mount['name']}"
            folder.mkdir(exist_ok=True)
            self._volumes[folder] = volume
            if "emptyDir" in volume:
                self._empty_volumes[folder] = mount.get("readOnly", False)
            self.paths[mount["mountPath"].rstrip("/")] = folder / mount.get("subPath", "")
        images.fill_path(spec, self.folder / "bin")

    def local(self, text):
        """The text with the container's paths and loopback address changed to ours."""
        places = {**self.paths, "127.0.0.1": self.sandbox.localhost}
        choices = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
        return re.sub(rf"(?<![\w-])({choices})(?![\w.-])", lambda found: str(places[found[1]]), text)

    def sync_volumes(self):
        for folder, volume in self._volumes.items():
            for name, content in self.sandbox.files(volume).items():
                text = self.local(content) if "configMap" in volume else content
                path = folder / name
                if not path.exists() or path.read_text() != text:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    staged = self.folder / f"staged-{threading.get_ident()}"
                    staged.write_text(text)
                    staged.replace(path)

    def environment(self):
        temporary = self.paths.get("/tmp", self.folder)
        env = {"PATH": self.folder / "bin", "HOME": self.folder, "TMPDIR": temporary, "DEBUG_SOCKET_DIR": temporary}
        env |= {"HOSTNAME": self.sandbox.name}
        env |= {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": self.sandbox.cluster.port}
        env = {name: str(value) for name, value in env.items()}
        for variable in self.spec.get("env", []):
            env[variable["name"]] = self._value_of(variable, env)
        return env

    def _value_of(self, variable, env):
        match variable.get("valueFrom"):
            case None:
                return _expand(self.local(variable.get("value", "")), env)
            case {"fieldRef": {"fieldPath": path}}:
                return self.sandbox.field(path)
            case {"configMapKeyRef": source}:
                return self.sandbox.data("ConfigMap", source["name"], source).get(source["key"], "")
            case {"secretKeyRef": source}:
                return self.sandbox.data("Secret", source["name"], source).get(source["key"], "")
        raise NotImplementedError(f"the test bed cannot supply {variable}")

    def start(self, command=None, log=None):
        """Starts the container, or another command inside it."""
        env = self.environment()
        kubeconfig = None
        if SERVICE_ACCOUNT in self.paths:
            kubeconfig = self.folder / "kubeconfig"
            self.sandbox.cluster.write_kubeconfig("pod", self.sandbox.token, kubeconfig, self.sandbox.namespace)
            env["KUBECONFIG"] = str(kubeconfig)
        image = images.image_of(self.spec)[0]
        words = command or [*self.spec.get("command", [image]), *self.spec.get("args", [])]
        program, *args = (_expand(self.local(word), env) for word in words)
        if Path(program).name == image and not Path(program).is_relative_to(self.sandbox.folder):
            program = images.entrypoint(self.spec)
            args += images.local_flags(image, args, self.sandbox.address, kubeconfig)
        elif not Path(program).is_relative_to(self.sandbox.folder):
            program = shutil.which(Path(program).name, path=env["PATH"]) or program
        if confinement.obstacle():
            return Process([program, *args], log or self.log, env=env, cwd=self.folder)
        limits = confinement.Confinement.of(self.sandbox.pod, self.spec, self.folder, self._empty_volumes)
        return confinement.ConfinedProcess(limits, [program, *args], log or self.log, env=env, cwd=self.folder)

    def port(self, port):
        """A port's number, given that or its name; None if this container has no such name."""
        named = {entry.get("name"): entry["containerPort"] for entry in self.spec.get("ports", [])}
        return port if isinstance(port, int) else named.get(port)

    def output(self):
        return self.log.read_text(errors="replace")


def _expand(text, env):
    """Kubernetes' own $(NAME) references, and their escape."""
    return re.sub(r"\$\$|\$\((\w+)\)", lambda found: env.get(found[1], found[0]) if found[1] else "$", text)
