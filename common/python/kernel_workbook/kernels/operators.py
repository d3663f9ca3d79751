"""The part of a function that touches arrays. For tensors it is a PyTorch custom operator."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from .call import Call
from .hints import Tensor
from .import_hook import when_imported
from .libraries import adopt

Gradients: TypeAlias = dict[str, Tensor]  # by the name of the argument


@dataclass(eq=False)
class Operator:
    """It is called with the arguments of `body` after the first, and then the backend.

    `body(call, ...)` checks the arrays, makes the outputs that `results` names, and calls the
    compiled function. To trace it, PyTorch runs it too, with a call that only makes outputs. Its
    annotations are the schema: Shaped, Shaped | None, Triple, bool, int, float or str.

    `gradients` takes, by their names, any of the arguments and results, `grad_` and a result,
    `backend`, and `wanted`: the names of the arguments that need a gradient.
    """

    body: Callable[..., None]
    results: tuple[str, ...]
    gradients: Callable[..., Gradients] | None = None
    waits: bool = False  # for its stream
    widens: bool = False  # 16-bit floats become float32 under autocast

    def __post_init__(self) -> None:
        self.name = self.body.__name__.lstrip("_")
        _, *parameters = inspect.signature(self.body, eval_str=True).parameters.values()
        self.arguments = {each.name: each.annotation for each in parameters} | {"backend": str}
        self.gradients_take = (
            list(inspect.signature(self.gradients).parameters) if self.gradients else []
        )
        self._first = parameters[0].name
        self._dispatch = self.run_any
        when_imported("torch", self._register)

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatch(*arguments)

    def run_any(self, *arguments: Any) -> Any:
        return self.run(*map(adopt, self.arguments, arguments))

    def run(self, *arguments: Any, kind: Callable[..., Call[Any]] = Call) -> Any:
        call = kind(self._first, arguments[0], arguments[-1])
        if self.waits and call.is_captured():
            raise RuntimeError(f"{self.name} waits for its stream, so no CUDA graph can hold it")
        self.body(call, *arguments[:-1])
        results = call.finish()
        return results[0] if len(results) == 1 else tuple(results)

    def _register(self) -> None:
        from .pytorch import register

        self._dispatch = register(self)


def operator(*results: str, **traits: Any) -> Callable[[Callable[..., None]], Operator]:
    return partial(Operator, results=results, **traits)
