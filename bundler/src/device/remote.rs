//! The keys of a device with a driver, and which of them go together.

use anyhow::{Result, bail, ensure};
use clbake_compiler::Remote;

use super::{Description, WorkItems};
use crate::driver::{backend, fixed};

impl Description {
    pub(super) fn check_kernels(&self) -> Result<()> {
        fixed::check(&self.kernels, self.buffers, self.limits.address_bits)?;
        if self.driver.as_ref().is_some_and(|driver| driver.name == fixed::DRIVER) {
            ensure!(
                self.board.is_some(),
                "a device with a `[[kernel]]` needs a `[board]`, or a `[driver]` of its own"
            );
            ensure!(
                !self.has_compiler(),
                "fixed-function hardware runs no code\n  help: leave out `triple`, or give a `[driver]`"
            );
        }
        Ok(())
    }

    pub(super) fn check_remote(&self) -> Result<()> {
        let has_threads = self.work_items == Some(WorkItems::Hardware);
        let only_with_driver = [
            ("backend", self.backend.is_some()),
            ("data-layout", self.data_layout.is_some()),
            ("address-spaces", self.address_spaces.is_some()),
            ("kernel-convention", self.kernel_convention.is_some()),
            ("work-items = \"hardware\"", has_threads),
            ("[overlay]", self.overlay.is_some()),
            ("[board]", self.board.is_some()),
            ("time-limit-ms", self.limits.time_limit_ms != 0),
        ];
        if self.driver.is_none() {
            let Some((key, _)) = only_with_driver.iter().find(|(_, is_set)| *is_set) else { return Ok(()) };
            bail!(
                "`{key}` is for a device with a driver\n  help: add a `[driver]` table; `clbake new-device` writes one"
            );
        }
        ensure!(
            !self.limits.images,
            "a device with a driver has no images\n  help: set `images = false` in `[limits]`"
        );
        ensure!(
            self.variants.is_empty(),
            "a device with a driver has one instruction set\n  help: give a `cpu` in place of `variants`"
        );
        ensure!(
            self.data_layout.is_none() || self.backend.is_some(),
            "LLVM's own back end takes no `data-layout`\n  help: leave it out, or give a `backend`"
        );
        ensure!(
            !has_threads || self.builtins.is_some(),
            "`work-items = \"hardware\"` needs `builtins`\n  help: name a file that supplies the ids and `barrier`"
        );
        ensure!(
            self.limits.lockstep == 1 || (has_threads && self.limits.lockstep > 1),
            "`lockstep` counts hardware threads\n  help: make it 1 or more, with `work-items = \"hardware\"`"
        );
        ensure!(self.backend_seconds != Some(0), "`backend-seconds` must be 1 or more");
        ensure!(self.limits.printf_buffer_bytes <= 1 << 30, "`printf-buffer-bytes` must be 1 GiB at most");
        for (key, text) in
            [("data-layout", &self.data_layout), ("kernel-convention", &self.kernel_convention)]
        {
            let is_plain = |next: char| next.is_ascii_alphanumeric() || "_-: ".contains(next);
            ensure!(
                text.iter().all(|text| text.chars().all(is_plain)),
                "`{key}` holds a character that LLVM's never do"
            );
        }
        let spaces = self.address_spaces.unwrap_or_default().by_logical_number();
        ensure!(spaces.iter().all(|&space| space < 1 << 24), "LLVM numbers address spaces below 2^24");
        self.backend.as_ref().map_or(Ok(()), |commands| backend::check(commands.as_slice()))
    }

    pub(super) fn remote(&self) -> Option<Remote> {
        self.driver.as_ref().map(|_| Remote {
            address_bits: self.limits.address_bits,
            address_spaces: self.address_spaces.unwrap_or_default(),
            data_layout: self.data_layout.clone(),
            lockstep: (self.work_items == Some(WorkItems::Hardware)).then_some(self.limits.lockstep),
            kernel_convention: self.kernel_convention.clone(),
            wants_bitcode: self.backend.is_some(),
        })
    }
}
