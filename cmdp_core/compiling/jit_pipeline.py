"""How ``jit`` has numba compile: four changes to its defaults. None of them alters a result.

1. A kernel only ever runs inlined, so it gets no machine code of its own. This halves the wait.
2. Loops are not unrolled, and vectors hold four numbers at most. Our loops are short.
3. A computed index is never negative here, so it is not tested for wrapping around.
4. A vector kernel's arrays are declared not to overlap.

These are private parts of numba, so CI runs every series of it that ``pyproject.toml`` allows.
"""

import warnings
from functools import cache
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from numba import types, version_info
from numba.core import codegen, compiler, ir, typed_passes
from numba.core.compiler_machinery import FunctionPass, register_pass

# A call back into a user's link takes the GIL, as it must. numba need not tell the user.
warnings.filterwarnings("ignore", ".*object mode won't allow parallel", module=".*cmdp_core")


@cache
def _machine() -> Any:
    features = codegen.get_host_cpu_features()
    features += ",+prefer-256-bit" * ("+avx512f" in features)
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(llvm.get_host_cpu_name(), features, opt=3)


def _pass_builder() -> Any:
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization = True
    options.loop_interleaving = options.loop_unrolling = options.slp_vectorization = False
    return llvm.create_pass_builder(_machine(), options)


def _tidy(module: Any) -> None:
    if version_info.short < (0, 62):  # there, only LLVM's old pass manager has all four
        passes = llvm.create_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_sroa_pass()
        passes.add_instruction_combining_pass()
        passes.add_cfg_simplification_pass()
        passes.run(module)
    else:
        passes = llvm.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, _pass_builder())


class _KernelLibrary(codegen.JITCodeLibrary):
    """Tidied just enough to keep its callers small, and never run."""

    codegen = SimpleNamespace(set_env=lambda name, env: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        _tidy(self._final_module)

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _EntryLibrary(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        builder = _pass_builder()
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned(part) for part in index])
    return types.uintp if index == types.intp else index


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(FunctionPass):
    _name = "cmdp_lab_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, call in list(state.calltypes.items()):
            indexes = isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem"
            if indexes and isinstance(call.args[0], types.Array):
                array, index, *value = call.args
                del state.calltypes[node]
                state.calltypes[node] = call.replace(args=(array, _unsigned(index), *value))
        return True


class KernelCompiler(compiler.CompilerBase):
    library_class: type = _KernelLibrary

    def define_pipelines(self) -> list[Any]:
        name = self.state.func_id.func_qualname
        self.state.library = self.library_class(self.state.targetctx.codegen(), name)
        self.state.library.enable_object_caching()
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndices, typed_passes.NopythonRewrites)
        passes.finalize()
        return [passes]


class VectorKernelCompiler(KernelCompiler):
    def define_pipelines(self) -> list[Any]:
        self.state.flags.noalias = True
        return super().define_pipelines()


class EntryCompiler(KernelCompiler):
    library_class = _EntryLibrary
