"""Each group's results from the previous analysis, so that an edit recomputes only the groups that it changes."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

Input = TypeVar("Input")
Output = TypeVar("Output")
# The input is stored beside its output to keep it alive. Otherwise another object could reuse its `id`.
_Entries = dict[Hashable, tuple[Any, Any]]


class Cache:
    """For each named step, the context, inputs and outputs of its latest call."""

    def __init__(self) -> None:
        self._steps: dict[str, tuple[object, _Entries]] = {}
        self._children: dict[Hashable, Cache] = {}

    def get_child(self, key: Hashable) -> "Cache":
        """Return a cache for the same steps with other inputs or another context, which would evict this one's."""
        return self._children.setdefault(key, Cache())

    def get_value(self, step: str, context: object, compute: Callable[[], Output]) -> Output:
        """As `get_or_compute`, for a step with one output."""
        return self.get_or_compute(step, context, [None], lambda _: [compute()])[0]

    def get_or_compute(
        self,
        step: str,
        context: object,
        inputs: Sequence[Input],
        compute: Callable[[list[Input]], Iterable[Output]],
        key: Callable[[Input], Hashable] = id,
    ) -> list[Output]:
        """Return one output for each of `inputs`, calling `compute` once, on those whose `key` is not cached.

        An output must depend only on its input and on `context`; a different `context` clears the `step`.
        Outputs that `compute` has yielded stay cached even if it is then cancelled, as it is by the next edit.
        """
        keys = [key(item) for item in inputs]
        previous_context, previous_entries = self._steps.get(step, (None, {}))
        entries: _Entries = {}
        if previous_context == context:
            entries = {item_key: previous_entries[item_key] for item_key in keys if item_key in previous_entries}
        self._steps[step] = context, entries
        missing = {item_key: item for item_key, item in zip(keys, inputs, strict=True) if item_key not in entries}
        if missing:
            outputs = compute(list(missing.values()))
            for (item_key, item), output in zip(missing.items(), outputs, strict=True):
                entries[item_key] = item, output
        return [entries[item_key][1] for item_key in keys]
