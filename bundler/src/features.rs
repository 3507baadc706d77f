//! OpenCL 3.0's optional features, as a device file declares them and a device reports them.

use clbake_format::bundle::optional;
use serde::{Deserialize, Serialize};

use crate::device::Device;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Optional {
    C11Atomics,
    GenericAddressSpace,
    NonUniformWorkGroups,
    ProgramVariables,
    ReadWriteImages,
    SharedVirtualMemory,
    SubGroups,
    WorkGroupCollectives,
}

impl Device {
    /// A feature is left out where what it is built on is missing, as after a change to a `base`.
    pub fn has(&self, feature: Optional) -> bool {
        let description = &self.description;
        let is_linux_cpu = self.driver.is_none() && description.triple.contains("-linux");
        description.optional.contains(&feature)
            && is_linux_cpu
            && match feature {
                Optional::ReadWriteImages => description.limits.images,
                Optional::SubGroups => description.isa.vector_bits > 0,
                _ => true,
            }
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions().contains(&name)
    }

    pub fn extensions(&self) -> Vec<&str> {
        let works = |name: &&str| match *name {
            "cl_ext_cxx_for_opencl" | "cl_khr_il_program" => self.has(Optional::GenericAddressSpace),
            _ if name.starts_with("cl_khr_subgroup") => self.has(Optional::SubGroups),
            _ => self.description.limits.images || !name.contains("image"),
        };
        self.description.extensions.iter().map(String::as_str).filter(works).collect()
    }

    /// OpenCL C 3.0's feature macros.
    pub fn c_features(&self) -> Vec<&'static str> {
        let (atomics, dots) =
            (self.has(Optional::C11Atomics), self.has_extension("cl_khr_integer_dot_product"));
        let features = [
            ("__opencl_c_3d_image_writes", self.has_extension("cl_khr_3d_image_writes")),
            ("__opencl_c_atomic_order_acq_rel", atomics),
            ("__opencl_c_atomic_order_seq_cst", atomics),
            ("__opencl_c_atomic_scope_all_devices", atomics && self.has(Optional::SharedVirtualMemory)),
            ("__opencl_c_atomic_scope_device", atomics),
            ("__opencl_c_fp64", self.has_extension("cl_khr_fp64")),
            ("__opencl_c_generic_address_space", self.has(Optional::GenericAddressSpace)),
            ("__opencl_c_images", self.description.limits.images),
            ("__opencl_c_int64", true),
            ("__opencl_c_integer_dot_product_input_4x8bit", dots),
            ("__opencl_c_integer_dot_product_input_4x8bit_packed", dots),
            ("__opencl_c_program_scope_global_variables", self.has(Optional::ProgramVariables)),
            ("__opencl_c_read_write_images", self.has(Optional::ReadWriteImages)),
            ("__opencl_c_subgroups", self.has(Optional::SubGroups)),
            ("__opencl_c_work_group_collective_functions", self.has(Optional::WorkGroupCollectives)),
        ];
        features.into_iter().filter_map(|(name, is_present)| is_present.then_some(name)).collect()
    }

    /// The bundle's [`optional`] bits.
    pub fn optional_bits(&self) -> u32 {
        let bits = [
            (optional::GENERIC_ADDRESS_SPACE, self.has(Optional::GenericAddressSpace)),
            (optional::HALF, self.has_extension("cl_khr_fp16")),
            (optional::INTEGER_DOT_PRODUCT, self.has_extension("cl_khr_integer_dot_product")),
            (optional::NON_UNIFORM_WORK_GROUPS, self.has(Optional::NonUniformWorkGroups)),
            (optional::PROGRAM_VARIABLES, self.has(Optional::ProgramVariables)),
            (optional::SHARED_VIRTUAL_MEMORY, self.has(Optional::SharedVirtualMemory)),
            (optional::SPIRV, self.has_extension("cl_khr_il_program")),
            (optional::SUB_GROUPS, self.has(Optional::SubGroups)),
            (optional::WORK_GROUP_COLLECTIVES, self.has(Optional::WorkGroupCollectives)),
        ];
        bits.into_iter().filter_map(|(bit, is_present)| is_present.then_some(bit)).sum()
    }
}
