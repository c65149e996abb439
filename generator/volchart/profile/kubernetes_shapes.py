"""Fields that use Kubernetes' own types. They are checked against the models of the Python client."""

import types
import typing
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, TypeAdapter, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

from volchart.errors import KeyPath, suggest
from volchart.files.document import Unquoted, typed
from volchart.profile.fields import check_quantity, check_resource_name, refuse, shown

# The client library accepts any string in these fields.
_CHOICES = {
    ("V1Toleration", "operator"): ("Equal", "Exists", "Lt", "Gt"),
    ("V1Toleration", "effect"): ("NoSchedule", "PreferNoSchedule", "NoExecute", ""),
    ("V1NodeSelectorRequirement", "operator"): ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"),
    ("V1LabelSelectorRequirement", "operator"): ("In", "NotIn", "Exists", "DoesNotExist"),
    ("V1TopologySpreadConstraint", "whenUnsatisfiable"): ("DoNotSchedule", "ScheduleAnyway"),
    ("V1SeccompProfile", "type"): ("RuntimeDefault", "Localhost", "Unconfined"),
}
_QUANTITY_MAPS = {("V1ResourceRequirements", "limits"), ("V1ResourceRequirements", "requests")}


class _Walk:
    """Converts data to the types that a model declares, and collects each mismatch."""

    def __init__(self) -> None:
        self.errors: list[InitErrorDetails] = []

    def fail(self, path: KeyPath, value: Any, error: PydanticCustomError) -> None:
        self.errors.append({"type": error, "loc": path, "input": value})

    def value(self, annotation: Any, data: Any, path: KeyPath) -> Any:
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if origin in (typing.Union, types.UnionType):
            options = [option for option in arguments if option is not type(None)]
            return self.value(options[0], data, path) if len(options) == 1 else typed(data)
        if origin is Annotated:
            return self.value(arguments[0], data, path)
        if origin is list and isinstance(data, list):
            return [self.value(arguments[0], item, (*path, index)) for index, item in enumerate(data)]
        if origin is dict and isinstance(data, dict):
            return {key: self.value(arguments[1], item, (*path, key)) for key, item in data.items()}
        is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
        if is_model and isinstance(data, dict):
            return self.fields(annotation, data, path)
        if is_model or origin in (list, dict):
            return self.fail(
                path, data, refuse(f"expected {'a list' if origin is list else 'a map'}, not {shown(data)}")
            )
        return self.scalar(annotation, data, path)

    def scalar(self, annotation: Any, data: Any, path: KeyPath) -> Any:
        wanted = {str: "text", int: "a whole number", bool: "true or false"}.get(annotation)
        if wanted is None:
            return typed(data)
        try:
            is_number = annotation is int and isinstance(data, Unquoted)
            return _adapter(annotation).validate_python(data.value if is_number else data)
        except ValidationError:
            return self.fail(path, data, refuse(f"expected {wanted}, not {shown(data)}"))

    def fields(self, model: type[BaseModel], data: dict[str, Any], path: KeyPath) -> dict[str, Any]:
        known = {field.serialization_alias or field.alias or name: field for name, field in model.model_fields.items()}
        result = {}
        for key, item in data.items():
            if key not in known:
                self.fail((*path, key), item, refuse(f'unknown key "{key}"', suggest(key, known)))
            elif item is not None:
                result[key] = self.value(known[key].annotation, item, (*path, key))
                self.refine((model.__name__, key), result[key], (*path, key))
        for key, field in known.items():
            if field.is_required() and key not in result:
                self.fail((*path, key), data, refuse("is required", f"add `{key}`"))
        return result

    def refine(self, field: tuple[str, str], value: Any, path: KeyPath) -> None:
        if value is None:
            return
        if field in _CHOICES and value not in _CHOICES[field]:
            self.fail(path, value, refuse(f"{shown(value)} is not accepted", suggest(value, _CHOICES[field])))
        for resource, quantity in value.items() if field in _QUANTITY_MAPS else ():
            try:
                check_resource_name(resource)
                check_quantity(quantity or "0")
            except PydanticCustomError as error:
                self.fail((*path, resource), quantity, error)


@cache
def _adapter(annotation: type) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


def _shape(model_name: str) -> BeforeValidator:
    def convert(data: Any) -> Any:
        from kubernetes import client

        walk = _Walk()
        result = walk.value(getattr(client, model_name), data, ())
        if walk.errors:
            raise ValidationError.from_exception_data(model_name, walk.errors)
        return result

    return BeforeValidator(convert)


Affinity = Annotated[dict[str, Any], _shape("V1Affinity")]
ContainerSecurityContext = Annotated[dict[str, Any], _shape("V1SecurityContext")]
EnvVar = Annotated[dict[str, Any], _shape("V1EnvVar")]
LabelSelector = Annotated[dict[str, Any], _shape("V1LabelSelector")]
PodSecurityContext = Annotated[dict[str, Any], _shape("V1PodSecurityContext")]
PolicyRule = Annotated[dict[str, Any], _shape("V1PolicyRule")]
ResourceRequirements = Annotated[dict[str, Any], _shape("V1ResourceRequirements")]
Toleration = Annotated[dict[str, Any], _shape("V1Toleration")]
TopologySpreadConstraint = Annotated[dict[str, Any], _shape("V1TopologySpreadConstraint")]
Volume = Annotated[dict[str, Any], _shape("V1Volume")]
VolumeMount = Annotated[dict[str, Any], _shape("V1VolumeMount")]
