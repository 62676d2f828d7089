"""The decorators that compile the core with numba.

Every decorated function is still ordinary Python: set ``NUMBA_DISABLE_JIT=1`` to step through it.

``@entry``
    Called from Python. Compiled on first use, kept on disk, and run without the GIL.
``@allocating_entry``
    The same, and the only kind that may make an array.
``@kernel``
    Called by compiled code, which inlines it. It returns numbers, never an array.
``@vector_kernel``
    A kernel whose callers promise that an array it writes overlaps no other argument.
``@compiled``
    A NamedTuple of arrays and numbers whose public methods are kernels.

In compiled code a computed index must not be negative; a lone literal, as in ``x[-1]``, may be,
but not one among several, as in ``x[-1, j]``.
"""

import inspect
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, register_jitable

from cmdp_core.compiling.compile_cache import CompileCache
from cmdp_core.compiling.jit_pipeline import EntryCompiler, KernelCompiler, VectorKernelCompiler

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": {"contract"}}
_definitions: Counter[str] = Counter()
_method_templates: dict[Any, Any] = {}


def _for_python(function: Function, counts_references: bool) -> Function:
    options = {"nogil": True, "_nrt": counts_references, "pipeline_class": EntryCompiler}
    dispatcher = numba.njit(forceinline=not counts_references, **options, **_OPTIONS)(function)
    dispatcher._cache = CompileCache(function)
    return cast(Function, dispatcher)


def entry(function: Function) -> Function:
    """Compile ``function`` for callers in Python."""
    return _for_python(function, counts_references=False)


def allocating_entry(function: Function) -> Function:
    """An ``entry`` that makes arrays. It pays for counting references to every array it passes."""
    return _for_python(function, counts_references=True)


def _inlined(function: Function, compiler: type) -> Function:
    register_jitable(forceinline=True, _nrt=False, pipeline_class=compiler, **_OPTIONS)(function)
    return function


def kernel(function: Function) -> Function:
    """Let compiled code call ``function``, inlined and with no reference counting."""
    return _inlined(function, KernelCompiler)


def vector_kernel(function: Function) -> Function:
    """A ``kernel`` whose loops start at once, with no test of whether its arrays overlap."""
    return _inlined(function, VectorKernelCompiler)


def uncompiled(function: Function) -> Function:
    """The plain Python behind an ``@entry``, for arguments that numba cannot take."""
    return cast(Function, inspect.unwrap(function))


def compiled(cls: Class) -> Class:
    """Let compiled code call the public methods of the NamedTuple ``cls``.

    numba tells such classes apart by name, so one that is defined again gets a numbered name.
    """
    _definitions[cls.__name__] += 1
    if (count := _definitions[cls.__name__]) > 1:
        cls.__name__ += f"_{count}"
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            _method_templates[method] = _bind(kernel(method))
    return cls


def _bind(method: Callable[..., Any]) -> type:
    """Teach numba that ``tuple.method(*args)`` means ``method(tuple, *args)``."""

    class BoundCall(AbstractTemplate):
        key = (method,)

        def generic(self, args: Any, kwargs: Any) -> Any:
            function = self.context.resolve_value_type(method)
            return function.get_call_type(self.context, (self.this, *args), kwargs).as_method()

    @lower_builtin(BoundCall.key, numba.types.VarArg(numba.types.Any))
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function = context.typing_context.resolve_value_type(method)
        plain = function.get_call_type(context.typing_context, signature.args, {})
        call = context.get_function(function, plain)
        context.add_linking_libs(getattr(call, "libs", ()))
        return call(builder, args)

    return BoundCall


# ``overload_method`` would be shorter, but its names would hide the fields of other NamedTuples.
@infer_getattr
class _Methods(AttributeTemplate):
    key = numba.types.BaseNamedTuple

    def generic_resolve(self, tuple_type: Any, name: str) -> Any:
        template = _method_templates.get(getattr(tuple_type.instance_class, name, None))
        return template and numba.types.BoundFunction(template, tuple_type)
