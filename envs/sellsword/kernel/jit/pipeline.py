"""What LLVM does with each kind of function, so that no code is optimised twice.

Left alone, Numba links every function with all that it calls, optimises the lot and makes machine code of it.
Here a rule is only translated. A hook is optimised once, with the rules that it reaches. Only a loop becomes
machine code, and it takes its hooks as they are.

This overrides private methods of Numba's, which is why `pyproject.toml` allows only tested versions of it.
"""

import gc
from collections.abc import Iterable
from types import MethodType
from typing import Any

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.errors import new_error_context  # type: ignore[attr-defined]


class _Code(JITCodeLibrary):  # type: ignore[misc]
    """One function's LLVM module, with Numba's linking and optimising left to `link_and_optimise`."""

    _final_module: llvm.ModuleRef
    _linking_libraries: list[Any]  # The callees, each a `_Code` or one of Numba's own libraries.

    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        passes = llvm.create_new_module_pass_manager()  # These two shrink what is copied from here on.
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        pass

    def add_linking_library(self, library: Any) -> None:
        super().add_linking_library(library)
        self._reload_init.update(library._reload_init)

    def link_and_optimise(self) -> None:
        module, callees = self._final_module, _callers_first(self._linking_libraries)
        self._linking_libraries = []
        _link(module, (callee for callee in callees if not isinstance(callee, _HookCode)))
        rules = {name for callee in callees if isinstance(callee, _RuleCode) for name in callee.names}
        for function in module.functions:
            if function.name in rules and not function.is_declaration:
                function.linkage = llvm.Linkage.internal  # So LLVM sees all its callers, and may reshape it.
        super()._optimize_final_module()
        _link(module, (callee for callee in callees if isinstance(callee, _HookCode)))


class _RuleCode(_Code):
    def finalize(self) -> None:
        self.module: llvm.ModuleRef = self._final_module
        self.callees: list[Any] = self._linking_libraries
        self.names: list[str] = []
        for function in self.module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = llvm.Linkage.linkonce_odr
                self.names.append(function.name)
        # Numba gets only the variable in which it stores the function's Python constants.
        variables = [str(one) for one in self.module.global_variables if one.linkage == llvm.Linkage.common]
        self._final_module, self._linking_libraries = llvm.parse_assembly("\n".join(variables)), []
        super().finalize()

    def _get_module_for_linking(self) -> llvm.ModuleRef:
        """For a caller that Numba compiles in its own way, such as a user's `@njit` helper."""
        module = self.module.clone()
        _link(module, _callers_first(self.callees))
        return module


class _HookCode(_RuleCode):
    def finalize(self) -> None:
        self.link_and_optimise()
        super().finalize()


class _LoopCode(_Code):
    def finalize(self) -> None:
        self.link_and_optimise()
        super().finalize()


def _link(module: llvm.ModuleRef, libraries: Iterable[Any]) -> None:
    for library in libraries:
        code = library.module if isinstance(library, _RuleCode) else library._get_module_for_linking()
        module.link_in(code, preserve=True)


def _callers_first(libraries: Iterable[Any]) -> list[Any]:
    """`libraries` and all that they call. The order matters, as linking leaves out what nothing calls yet."""
    ordered: dict[Any, None] = {}

    def visit(callees: Iterable[Any]) -> None:
        for library in callees:
            if library not in ordered:
                visit(library.callees if isinstance(library, _RuleCode) else ())
                ordered[library] = None

    visit(libraries)
    return list(reversed(ordered))


def _run_pass(passes: Any, index: int, step: Any, state: Any) -> None:
    """Numba would first describe the arguments for its event log, and a table's description is long."""
    step.analysis = passes._analysis
    with new_error_context("Pass {name}", name=step.name()):
        step.run_initialization(state)
        step.run_pass(state)
        step.run_finalizer(state)


class _Pipeline(Compiler):  # type: ignore[misc]
    code: type[_Code]

    def define_pipelines(self) -> list[Any]:
        (passes,) = super().define_pipelines()
        passes._runPass = MethodType(_run_pass, passes)
        return [passes]

    def compile_extra(self, function: Any) -> Any:
        # Numba asks again for each set of options that a caller has, though the callee's own are the same.
        compiled, key = function.__dict__.setdefault("compiled", {}), (self.code, self.state.args)
        if key not in compiled:
            self.state.library = self.code(self.state.targetctx.codegen(), function.__qualname__)
            self.state.library.enable_object_caching()
            compiled[key] = super().compile_extra(function)
        return compiled[key]._replace(metadata={})  # Numba adds its timings to that.


class RulePipeline(_Pipeline):
    code = _RuleCode


class HookPipeline(_Pipeline):
    code = _HookCode


class LoopPipeline(_Pipeline):
    code = _LoopCode

    def compile_extra(self, function: Any) -> Any:
        # Compiling makes millions of objects and keeps most, so searching them for garbage is time lost.
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if not gc.get_freeze_count():
                gc.freeze()  # These two make them all old, so the next search leaves them out too.
                gc.unfreeze()
            if collecting:
                gc.enable()
