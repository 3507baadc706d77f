//! Line tables, for debuggers and profilers.

use llvm_sys::LLVMModuleFlagBehavior;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use rustc_hash::FxHashMap;

use super::{Function, Module, Op, Type, context};

/// A file and a line in it.
type SourcePlace = (String, u32);

impl Module {
    /// Replaces all debug information by a table of each instruction's own line, as `rename` gives it.
    ///
    /// The passes move instructions between functions, which leaves the front end's scopes unusable.
    pub fn rebuild_line_table(&self, rename: impl Fn(SourcePlace) -> SourcePlace) {
        let places = |function: Function| -> Vec<_> {
            function.instructions().into_iter().map(|step| step.place().map(&rename)).collect()
        };
        let functions: Vec<_> = self.definitions().into_iter().map(|own| (own, places(own))).collect();
        self.strip_source_places();
        let Some((main_file, _)) = functions.iter().flat_map(|(_, places)| places).flatten().next() else {
            return;
        };
        let table = Table::new(self, main_file);
        functions.iter().for_each(|(function, places)| table.describe(*function, places));
        for (key, value) in [("Debug Info Version", ffi!(LLVMDebugMetadataVersion())), ("Dwarf Version", 5)] {
            if ffi!(LLVMGetModuleFlag(self.0, key.as_ptr().cast(), key.len())).is_null() {
                let value = ffi!(LLVMValueAsMetadata(Type::int(32).constant(value.into()).0));
                let on_conflict = LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning;
                ffi!(LLVMAddModuleFlag(self.0, on_conflict, key.as_ptr().cast(), key.len(), value));
            }
        }
    }
}

struct Table(LLVMDIBuilderRef);

impl Table {
    fn new(module: &Module, main_file: &str) -> Self {
        let (table, none) = (Self(ffi!(LLVMCreateDIBuilder(module.0))), c"".as_ptr());
        let (language, producer) = (LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageOpenCL, c"clbake");
        // With line tables only, LLVM would leave out the functions' names.
        let kind = LLVMDWARFEmissionKind::LLVMDWARFEmissionKindFull;
        let (file, length) = (table.file(main_file), producer.count_bytes());
        #[rustfmt::skip]
        ffi!(LLVMDIBuilderCreateCompileUnit(
            table.0, language, file, producer.as_ptr(), length, 1, none, 0, 0, none, 0, kind, 0, 0, 0, none, 0, none, 0
        ));
        table
    }

    fn file(&self, path: &str) -> LLVMMetadataRef {
        ffi!(LLVMDIBuilderCreateFile(self.0, path.as_ptr().cast(), path.len(), c".".as_ptr(), 1))
    }

    /// `places` has an entry for each instruction.
    fn describe(&self, function: Function, places: &[Option<SourcePlace>]) {
        let Some((path, line)) = places.iter().flatten().next() else { return };
        let (symbol, file) = (function.name(), self.file(path));
        let name = symbol.split('.').next().unwrap_or_default();
        let ty = ffi!(LLVMDIBuilderCreateSubroutineType(self.0, file, std::ptr::null_mut(), 0, 0));
        #[rustfmt::skip]
        let whole = ffi!(LLVMDIBuilderCreateFunction(
            self.0, file, name.as_ptr().cast(), name.len(), c"".as_ptr(), 0, file, *line, ty, 0, 1, *line, 0, 1
        ));
        ffi!(LLVMSetSubprogram(function.0.0, whole));
        let mut scopes = FxHashMap::default();
        for (instruction, place) in function.instructions().into_iter().zip(places) {
            let (scope, line) = match place {
                Some((path, line)) => {
                    let part =
                        || ffi!(LLVMDIBuilderCreateLexicalBlockFile(self.0, whole, self.file(path), 0));
                    (*scopes.entry(path).or_insert_with(part), *line)
                }
                // LLVM insists on a place for each call.
                None if instruction.is(Op::LLVMCall) => (whole, 0),
                None => continue,
            };
            let place =
                ffi!(LLVMDIBuilderCreateDebugLocation(context(), line, 0, scope, std::ptr::null_mut()));
            ffi!(LLVMInstructionSetDebugLoc(instruction.0, place));
        }
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        ffi!(LLVMDIBuilderFinalize(self.0));
        ffi!(LLVMDisposeDIBuilder(self.0));
    }
}
