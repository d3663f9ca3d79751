"""Registers an Operator with PyTorch. This is imported only after somebody has imported torch."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch.autograd import forward_ad

from .call import Call
from .checks import require_dtype
from .hints import Allocate, Shaped, Tensor, Triple

if TYPE_CHECKING:
    from .operators import Operator

_NAMESPACE = "kernel_workbook"
# Before 2.8 the functions have their gradients, but cannot be compiled.
_HAS_OPERATORS = hasattr(getattr(torch, "Tag", None), "cudagraph_unsafe")

# For each annotation, its name in a schema and the types of its values.
_TYPES: dict[object, tuple[str, Any]] = {
    Shaped: ("Tensor", torch.Tensor),
    Shaped | None: ("Tensor?", (torch.Tensor, type(None))),
    Triple: ("int[]", tuple),
    **{kind: (kind.__name__, kind) for kind in (bool, int, float, str)},
}
_modules: dict[str, str] = {}  # where each operator was defined


def register(operator: "Operator") -> Callable[..., Any]:
    """Returns what to call, for arrays of any library."""
    apply = _with_operator(operator) if _HAS_OPERATORS else _without_operator(operator)
    types = tuple(_TYPES[annotation][1] for annotation in operator.arguments.values())

    def dispatch(*arguments: Any) -> Any:
        if not all(map(isinstance, arguments, types)):
            return operator.run_any(*arguments)  # another library's, or it says what is wrong
        if forward_ad._current_level >= 0:
            _refuse_tangents(operator.name, arguments)
        return apply(*arguments)

    return dispatch


def _refuse_tangents(function: str, arguments: tuple[Any, ...]) -> None:
    """PyTorch would drop them without a word."""
    unpack: Callable[[Tensor], Any] = forward_ad.unpack_dual
    for value in arguments:
        if isinstance(value, torch.Tensor) and unpack(value).tangent is not None:
            raise RuntimeError(f"{_NAMESPACE}.{function} has no forward-mode derivative")


def _custom_operator(operator: "Operator") -> Callable[..., Any]:
    name, module = operator.name, operator.body.__module__
    if _modules.setdefault(name, module) != module:  # a chapter that began as a copy of another
        name = f"{module.rpartition('.')[2]}_{name}"
    arguments = ", ".join(f"{_TYPES[kind][0]} {each}" for each, kind in operator.arguments.items())
    defined = torch.library.custom_op(
        f"{_NAMESPACE}::{name}",
        operator.run,
        mutates_args=(),
        schema=f"({arguments}) -> ({', '.join('Tensor' for _ in operator.results)})",
        tags=[torch.Tag.cudagraph_unsafe] if operator.waits else [],
    )
    defined.register_fake(partial(operator.run, kind=FakeCall))
    defined.register_autograd(partial(_backward, operator), setup_context=partial(_save, operator))
    if operator.widens:
        for device in "cpu", "cuda":
            defined.register_autocast(device, torch.float32)
    overload: Callable[..., Any] = getattr(getattr(torch.ops, _NAMESPACE), name).default
    return overload


def _with_operator(operator: "Operator") -> Callable[..., Any]:
    """torch.func.grad takes no custom operator's gradient, so for it a Function goes around it."""
    plain = _custom_operator(operator)
    wrapped = _autograd_function(
        operator,
        forward=staticmethod(lambda *arguments: plain(*arguments)),
        setup_context=staticmethod(partial(_save, operator)),
        generate_vmap_rule=True,
    )
    in_transform = torch._C._are_functorch_transforms_active
    return lambda *arguments: (wrapped if in_transform() else plain)(*arguments)


def _without_operator(operator: "Operator") -> Callable[..., Any]:
    def forward(ctx: Any, *arguments: Any) -> Any:
        results = operator.run(*arguments)
        _save(operator, ctx, arguments, results)
        return results

    return _autograd_function(operator, forward=staticmethod(forward))


def _autograd_function(operator: "Operator", **members: object) -> Callable[..., Any]:
    members["backward"] = staticmethod(partial(_backward, operator))
    function: Any = type(operator.name, (torch.autograd.Function,), members)
    apply: Callable[..., Any] = function.apply
    return apply


class FakeCall(Call[Any]):
    """A call on tensors that have a shape and a type, but no values."""

    is_fake = True

    def __init__(self, name: str, first: Tensor, backend: str) -> None:
        self._first_name, self._like = name, first
        self._rows: Any = None
        self.native, self.target, self.results = _NoKernels(), (0, 0), []

    def wants_determinism(self) -> bool:
        return False

    def is_captured(self) -> bool:
        return False

    def input(self, name: str, array: Any, *dtypes: str) -> None:
        if array.is_meta and not self._like.is_meta:  # the results would be real, and not filled
            raise ValueError(f"{name} is on meta, but {self._first_name} is on {self._like.device}")
        require_dtype(name, array, dtypes)

    def host_values(self, name: str, array: Any) -> None:
        return None

    def output(self, dtype: str, *shape: int) -> None:
        self.results.append(self._like.new_empty(shape, dtype=getattr(torch, dtype)))

    def counted_output(self, dtype: str, *row: int) -> Allocate:
        if self._rows is None:
            self._rows = torch.library.get_ctx().new_dynamic_size()
        self.output(dtype, self._rows, *row)
        return lambda rows: None

    def finish(self) -> list[Any]:
        return self.results


class _NoKernels:
    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments: None


def _save(operator: "Operator", ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    """Keeps what the operator's gradients take, and no more."""
    results = output if isinstance(output, tuple) else (output,)
    named = dict(zip([*operator.arguments, *operator.results], [*inputs, *results], strict=True))
    tensors = {name: value for name, value in named.items() if isinstance(value, torch.Tensor)}
    ctx.shapes = {name: tensor.shape for name, tensor in tensors.items()}
    ctx.constants = {name: value for name, value in named.items() if name not in tensors}
    ctx.saved_names = [name for name in operator.gradients_take if name in tensors]
    ctx.save_for_backward(*(tensors[name] for name in ctx.saved_names))


def _backward(operator: "Operator", ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
    needed = zip(operator.arguments, ctx.needs_input_grad, strict=True)
    wanted = {name for name, is_needed in needed if is_needed}
    if operator.gradients is None:
        refusal = _refuse([grad for grad in grads if grad is not None], operator.name)
        found = {name: refusal.expand(ctx.shapes[name]) for name in wanted}
    else:
        known = {f"grad_{name}": grad for name, grad in zip(operator.results, grads, strict=True)}
        if ctx.saved_names:  # else a second backward pass may come this way
            known |= dict(zip(ctx.saved_names, ctx.saved_tensors, strict=True))
        known |= ctx.constants | {"wanted": wanted}
        found = operator.gradients(*(known[name] for name in operator.gradients_take))
    # PyTorch converts each to the type of its input.
    return tuple(found[name] if name in wanted else None for name in operator.arguments)


def _refuse(grads: list[Tensor], function: str) -> Tensor:
    raise RuntimeError(
        f"{_NAMESPACE}.{function} has no gradient: detach its inputs, or call it under no_grad()"
    )


if _HAS_OPERATORS:
    # torch.compile traces the backward pass in advance, and must fail only if that pass is run.
    _refuse = torch.library.custom_op(
        f"{_NAMESPACE}::no_gradient",
        _refuse,
        mutates_args=(),
        schema="(Tensor[] grads, str function) -> Tensor",
    )
    torch.library.register_fake(
        f"{_NAMESPACE}::no_gradient", lambda grads, function: grads[0].new_empty(())
    )
