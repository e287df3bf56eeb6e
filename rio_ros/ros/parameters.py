"""Declared settings as ROS parameters, with their descriptions, ranges and reasons for refusal."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import Field, fields, replace
from typing import Any, cast

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from rio_ros.core.declarations import Declared
from rio_ros.core.errors import RioError

TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text, in quotes"}


def declare[D: Declared](node: Node, kind: type[D], switchable: Collection[str] = ()) -> D:
    """Declare one parameter per setting, read-only unless switchable, and return the values given at start."""
    given = {}
    for declared in fields(kind):
        try:
            descriptor = _descriptor(declared, read_only=declared.name not in switchable)
            given[declared.name] = node.declare_parameter(declared.name, declared.default, descriptor).value
        except ParameterException as error:
            raise RioError(f"{declared.name} is out of range. {error}") from error
    return kind(**_typed(kind, given))


def on_change(node: Node, settings: Declared, apply: Callable[[dict[str, Any]], None]) -> None:
    """Call `apply` with the new values whenever some of these settings are set and pass their checks."""

    def check(parameters: "list[Parameter[Any]]") -> SetParametersResult:
        try:
            changes = _typed(type(settings), {parameter.name: parameter.value for parameter in parameters})
            replace(settings, **changes)
            if changes:
                apply(changes)
        except RioError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(check)


def _descriptor(declared: Field[Any], read_only: bool) -> ParameterDescriptor:
    # Static typing would refuse `off` and `rate:=2`, which YAML reads as a bool and an integer.
    descriptor = ParameterDescriptor(
        type=Parameter.Type.from_parameter_value(cast(Any, declared.default)).value,
        description=declared.metadata["description"],
        read_only=read_only,
        dynamic_typing=True,
    )
    if choices := declared.metadata["choices"]:
        descriptor.additional_constraints = f"One of {', '.join(map(str, choices))}."
    if limits := declared.metadata["limits"]:
        if isinstance(declared.default, float):
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(limits[0]), to_value=float(limits[1]))
            ]
        else:
            descriptor.integer_range = [IntegerRange(from_value=int(limits[0]), to_value=int(limits[1]))]
    return descriptor


def _typed(kind: type[Declared], given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the given values that are settings of this kind, in their declared types."""
    values = {}
    for declared in fields(kind):
        if declared.name not in given:
            continue
        value, wanted = given[declared.name], type(declared.default)
        if value is False and "off" in declared.metadata["choices"]:
            value = "off"
        elif type(value) is int and wanted is float:
            value = float(value)
        if type(value) is not wanted:
            raise RioError(f"{declared.name} cannot be {value!r}. Give {TYPE_NAMES[wanted]}.")
        values[declared.name] = value
    return values
