//! Reads a kernel's arguments and attributes from the front end's metadata.

use crate::llvm::{Function, Value};
use crate::{Access, Arg, ArgKind, Settings, Signature};

/// The module must still have SPIR's data layout, which is the one that the host's structs follow.
pub fn read(kernel: Function, settings: &Settings) -> Signature {
    let layout = kernel.layout();
    let texts = |kind: &str| kernel.metadata(kind).into_iter().map(Value::metadata_text).collect::<Vec<_>>();
    let [names, type_names, base_types, accesses, qualifiers] =
        ["name", "type", "base_type", "access_qual", "type_qual"]
            .map(|what| texts(&format!("kernel_arg_{what}")));
    let mut end = 0u32;
    let describe = |(index, param): (usize, Value)| {
        let text = |list: &[String]| list.get(index).cloned().unwrap_or_default();
        let by_value = kernel.by_value_type(index);
        let kind = match param.ty() {
            _ if text(&base_types) == "sampler_t" => ArgKind::Sampler,
            ty if ty.is_handle() || is_image(&text(&base_types)) => ArgKind::Image,
            ty if !ty.is_pointer() || by_value.is_some() => ArgKind::Value,
            ty if ty.address_space() == crate::space::LOCAL => ArgKind::Local,
            ty if ty.address_space() == crate::space::CONSTANT => ArgKind::Constant,
            _ => ArgKind::Global,
        };
        let access = match text(&accesses).as_str() {
            "read_only" => Access::ReadOnly,
            "write_only" => Access::WriteOnly,
            "read_write" => Access::ReadWrite,
            _ => Access::None,
        };
        let held = if kind == ArgKind::Value { by_value.unwrap_or(param.ty()) } else { layout.usize() };
        let bytes = u32::try_from(layout.size(held)).unwrap_or(u32::MAX);
        let offset = end.checked_next_multiple_of(layout.align(held).min(8)).unwrap_or(u32::MAX);
        end = offset.saturating_add(bytes);
        let has = |qualifier| text(&qualifiers).split(' ').any(|word| word == qualifier);
        Arg {
            name: text(&names),
            type_name: text(&type_names),
            kind,
            access,
            is_const: has("const"),
            is_restrict: has("restrict"),
            is_volatile: has("volatile"),
            may_write: matches!(kind, ArgKind::Global | ArgKind::Local | ArgKind::Image)
                && access != Access::ReadOnly,
            offset,
            bytes,
        }
    };
    let args = kernel.params().into_iter().enumerate().map(describe).collect();
    Signature {
        name: kernel.name(),
        args,
        arg_block_bytes: end,
        required_local_size: size_attribute(kernel, "reqd_work_group_size"),
        allows_partial_groups: settings.partial_groups
            && kernel.option("uniform-work-group-size").as_deref() != Some("true"),
        attributes: attributes(kernel),
    }
}

/// An image that came through SPIR-V is a pointer already.
fn is_image(type_name: &str) -> bool {
    ["1d", "1d_array", "1d_buffer", "2d", "2d_array", "3d"]
        .iter()
        .any(|shape| type_name == format!("image{shape}_t"))
}

fn size_attribute(kernel: Function, name: &str) -> Option<[u32; 3]> {
    let sizes: Vec<u32> =
        kernel.metadata(name).iter().filter_map(|size| Some(size.as_int()? as u32)).collect();
    sizes.try_into().ok()
}

fn attributes(kernel: Function) -> String {
    let sizes = ["reqd_work_group_size", "work_group_size_hint"]
        .map(|name| size_attribute(kernel, name).map(|[x, y, z]| format!("{name}({x},{y},{z})")));
    let hint = match kernel.metadata("vec_type_hint")[..] {
        [example, is_signed] => {
            let ty = example.ty();
            let sign = if ty.scalar().is_int() && is_signed.as_int() == Some(0) { "u" } else { "" };
            let element = match ty.int_bits() {
                0 => ty.scalar().to_string(),
                8 => "char".to_owned(),
                16 => "short".to_owned(),
                32 => "int".to_owned(),
                _ => "long".to_owned(),
            };
            let lanes = if ty.is_vector() { ty.lanes().to_string() } else { String::new() };
            Some(format!("vec_type_hint({sign}{element}{lanes})"))
        }
        _ => None,
    };
    sizes.into_iter().chain([hint]).flatten().collect::<Vec<_>>().join(" ")
}
