"""The base model and the constrained types that a profile's fields share."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, WithJsonSchema, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticCustomError
from semver import Version

from volchart.errors import closest
from volchart.files.document import typed

DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
DNS_SUBDOMAIN = rf"{DNS_LABEL}(\.{DNS_LABEL})*"
_LABEL_NAME = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_RESOURCES = ("cpu", "memory", "ephemeral-storage", "pods")
_IMAGE_PATH = r"[A-Za-z0-9][-A-Za-z0-9._]*(:[0-9]+)?(/[a-z0-9][-a-z0-9._]*)*"


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, alias_generator=to_camel, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if None not in data.values():
            return dict(data)
        known = {field.alias for field in cls.model_fields.values()}
        return {key: value for key, value in data.items() if value is not None or key not in known}

    def given(self, field: str) -> bool:
        """Whether the profile sets this field, rather than leaving it at its default."""
        return field in self.model_fields_set


def refuse(message: str, hint: str = "") -> PydanticCustomError:
    return PydanticCustomError("volchart", "{message}", {"message": message, "hint": hint})


def shown(value: object) -> str:
    """A user's value, as an error message quotes it."""
    if isinstance(value, dict | list):
        return "a map" if isinstance(value, dict) else "a list"
    text = "null" if value is None else str(value).replace("\n", "\\n")
    return f'"{text[:80]}…"' if len(text) > 80 else f'"{text}"'


def split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def shorthand(key: str, short_type: Any, long_type: Any) -> BeforeValidator:
    """Accept a scalar as the short form of the map `{key: scalar}`."""
    return BeforeValidator(
        lambda value: value if isinstance(value, dict | list | Model) else {key: value},
        json_schema_input_type=short_type | long_type,
    )


class _Matches:
    """A type annotation for text that must match a pattern. Its error describes the expected text."""

    def __init__(self, pattern: str, longest: int, what: str, hint: str) -> None:
        self.pattern, self.longest, self.what, self.hint = pattern, longest, what, hint

    def __call__(self, text: str) -> str:
        if len(text) > self.longest:
            message = f"{shown(text)} has {len(text)} characters, and {self.what} may have {self.longest}"
            raise refuse(message, "shorten it")
        if not re.fullmatch(self.pattern, text):
            lower = text.lower().replace("_", "-").replace(" ", "-")
            hint = f'did you mean "{lower}"?' if re.fullmatch(self.pattern, lower) else self.hint
            raise refuse(f"{shown(text)} is not {self.what}", hint)
        return text

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return AfterValidator(self).__get_pydantic_core_schema__(source, handler)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return {**handler(schema), "pattern": f"^({self.pattern})$", "maxLength": self.longest}


_LOWER = "use lower-case letters, digits and hyphens"
_NAME_FOR_SERVICE = r"[a-z]([-a-z0-9]*[a-z0-9])?"

ProfileName = Annotated[str, _Matches(DNS_LABEL, 63, "a profile name", _LOWER)]
Namespace = Annotated[str, _Matches(DNS_LABEL, 63, "a namespace name", _LOWER)]
SchedulerName = Annotated[str, _Matches(_NAME_FOR_SERVICE, 40, "a scheduler name", f"{_LOWER}, starting with a letter")]
TeamName = Annotated[str, _Matches(DNS_LABEL, 63, "a team name", _LOWER)]
GroupName = Annotated[str, _Matches(r"\S(.*\S)?", 253, "a group name", "write it as your identity provider sends it")]
# The limit is 53 so that a name still fits in 63 characters with the longest suffix that the charts add.
FullName = Annotated[str, _Matches(_NAME_FOR_SERVICE, 53, "a component name", f"{_LOWER}, starting with a letter")]
ObjectName = Annotated[str, _Matches(DNS_SUBDOMAIN, 253, "a Kubernetes name", _LOWER)]
OptionalName = Annotated[str, _Matches(f"({DNS_SUBDOMAIN})?", 253, "a Kubernetes name", _LOWER)]
# Volcano copies a queue's name into a pod label.
QueueName = Annotated[str, _Matches(DNS_SUBDOMAIN, 63, "a queue name", _LOWER)]
LabelKey = Annotated[str, _Matches(f"({DNS_SUBDOMAIN}/)?{_LABEL_NAME}", 317, "a valid key", "write [prefix/]name")]
_LABEL_HINT = "use letters, digits, '-', '_' and '.', starting and ending with a letter or digit"
LabelValue = Annotated[str, _Matches(f"({_LABEL_NAME})?", 63, "a label value", _LABEL_HINT)]
PoolValue = Annotated[str, _Matches(_LABEL_NAME, 63, "a non-empty label value", _LABEL_HINT)]
Provisioner = Annotated[
    str, _Matches(r"[A-Za-z0-9][-A-Za-z0-9._/]*", 317, "a provisioner name", "list one per item, as in example.com/nfs")
]
Image = Annotated[
    str,
    _Matches(
        rf"{_IMAGE_PATH}(:[A-Za-z0-9_][-A-Za-z0-9_.]*)?(@sha256:[a-f0-9]{{64}})?",
        512,
        "an image reference",
        "write registry/repository:tag",
    ),
]
Registry = Annotated[
    str,
    BeforeValidator(lambda value: value.rstrip("/") if isinstance(value, str) else value),
    _Matches(f"({_IMAGE_PATH})?", 255, "a registry", "write host[:port][/path], without https://"),
]
Duration = Annotated[str, _Matches(r"([0-9]+(ms|s|m|h))+", 20, "a duration", "write a number and a unit, as in 30s")]
Labels = dict[LabelKey, LabelValue]
Annotations = dict[LabelKey, str]
CommaList = Annotated[list[str], BeforeValidator(split_commas, json_schema_input_type=list[str] | str)]
FreeForm = Annotated[dict[str, Any], BeforeValidator(typed)]


def _version(text: str) -> str:
    bare = text.removeprefix("v").removeprefix("V")
    if Version.is_valid(bare):
        return bare
    if re.fullmatch(r"\d+\.\d+", bare):
        raise refuse(f"{shown(text)} has no patch number", f"write all three parts, as in {bare}.0")
    raise refuse(f"{shown(text)} is not a version", "write three numbers, as in 1.15.1")


VersionText = Annotated[str, AfterValidator(_version)]


def check_quantity(text: str) -> str:
    # The client library's parser accepts forms that the API server refuses: NaN, 1_000, 1K and spaces.
    if re.fullmatch(r"(\d{1,19}(\.\d{0,9})?|\.\d{1,9})([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d)?", text, re.ASCII):
        return text
    if sized := re.fullmatch(r"([\d.]+) ?([KMGTPE])(i?B?|i?b)", text, re.IGNORECASE):
        number, unit = sized[1], sized[2].upper()
        decimal = unit.replace("K", "k")
        hint = f'did you mean "{number}{unit}i" (powers of 1024) or "{number}{decimal}" (powers of 1000)?'
        raise refuse(f"{shown(text)} is not a Kubernetes quantity", hint)
    raise refuse(f"{shown(text)} is not a Kubernetes quantity of zero or more", "write it as in 64, 0.5, 500m or 256Gi")


def check_resource_name(name: str) -> str:
    # Volcano ignores a resource name that it does not know, which would leave the queue without a limit.
    bare = re.sub(r"^(requests|limits)\.", "", name)
    if name == bare and (name in _RESOURCES or "/" in name or name.startswith(("hugepages-", "attachable-volumes-"))):
        return name
    match = bare if "/" in bare else "nvidia.com/gpu" if "gpu" in bare.lower() else closest(bare, _RESOURCES)
    hint = f'did you mean "{match}"?' if match else f"use {', '.join(_RESOURCES)}, or a name such as nvidia.com/gpu"
    raise refuse(f"{shown(name)} is not the name of a resource", hint)


Quantity = Annotated[str, AfterValidator(check_quantity), WithJsonSchema({"type": ["string", "number"]})]
Resources = dict[Annotated[LabelKey, AfterValidator(check_resource_name)], Quantity]
