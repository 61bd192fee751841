"""A kind of contract for import-linter, whose own kinds can forbid only packages that are named in advance."""

import sys

from importlinter import Contract, ContractCheck, fields, output


class Standalone(Contract):
    """A package imports nothing but itself, the standard library and the allowed packages."""

    package = fields.StringField()
    allowed = fields.ListField(fields.StringField())

    def check(self, graph, verbose):
        permitted = {self.package, *self.allowed, *sys.stdlib_module_names}
        strays = [
            f"{module} imports {imported}"
            for module in sorted({self.package, *graph.find_descendants(self.package)})
            for imported in sorted(graph.find_modules_directly_imported_by(module))
            if imported.partition(".")[0] not in permitted
        ]
        return ContractCheck(kept=not strays, metadata={"strays": strays})

    def render_broken_contract(self, check):
        for stray in check.metadata["strays"]:
            output.print_error(stray)
