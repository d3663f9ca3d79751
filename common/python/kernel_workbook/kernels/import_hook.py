"""Runs code once somebody else has imported a module."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def when_imported(name: str, action: Callable[[], None]) -> None:
    if sys.modules.get(name) is not None:
        action()
        return
    _watcher.waiting.setdefault(name, []).append(action)
    if _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)


class _Watcher:
    """Lets the other finders find the module, and adds a step to its loader."""

    def __init__(self) -> None:
        self.waiting: dict[str, list[Callable[[], None]]] = {}
        self._asking: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.waiting or name in self._asking:
            return None
        self._asking.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._asking.remove(name)
        if spec is not None and spec.loader is not None:
            self._extend(spec.loader, spec.loader.exec_module)
        return spec

    def _extend(self, loader: Any, execute: Callable[[ModuleType], None]) -> None:
        def execute_then_act(module: ModuleType) -> None:
            execute(module)
            for action in self.waiting.pop(module.__name__, []):
                action()

        loader.exec_module = execute_then_act


_watcher = _Watcher()
