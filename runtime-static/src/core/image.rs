//! Images: their formats, shapes and layout.

use clbake_format::{abi, bundle};

use super::rect::Rect;
use crate::cl;
use crate::error::{Error, Result, require};

/// `cl_image_format`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Format {
    pub order: u32,
    pub channel_type: u32,
}

/// Each supported order, and which of red, green, blue and alpha its channels hold.
const ORDERS: [(u32, &[u8]); 9] = [
    (cl::R, &[0]),
    (cl::A, &[3]),
    (cl::RG, &[0, 1]),
    (cl::RA, &[0, 3]),
    (cl::RGBA, &[0, 1, 2, 3]),
    (cl::BGRA, &[2, 1, 0, 3]),
    (cl::ARGB, &[3, 0, 1, 2]),
    (cl::INTENSITY, &[0]),
    (cl::LUMINANCE, &[0]),
];

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    SignedNormalized,
    UnsignedNormalized,
    Signed,
    Unsigned,
    Float,
}

/// Each supported channel type, with its bytes.
const CHANNEL_TYPES: [(u32, Encoding, u8); 12] = [
    (cl::SNORM_INT8, Encoding::SignedNormalized, 1),
    (cl::SNORM_INT16, Encoding::SignedNormalized, 2),
    (cl::UNORM_INT8, Encoding::UnsignedNormalized, 1),
    (cl::UNORM_INT16, Encoding::UnsignedNormalized, 2),
    (cl::SIGNED_INT8, Encoding::Signed, 1),
    (cl::SIGNED_INT16, Encoding::Signed, 2),
    (cl::SIGNED_INT32, Encoding::Signed, 4),
    (cl::UNSIGNED_INT8, Encoding::Unsigned, 1),
    (cl::UNSIGNED_INT16, Encoding::Unsigned, 2),
    (cl::UNSIGNED_INT32, Encoding::Unsigned, 4),
    (cl::HALF_FLOAT, Encoding::Float, 2),
    (cl::FLOAT, Encoding::Float, 4),
];

/// A supported format, taken apart.
#[derive(Clone, Copy)]
pub struct Pixel {
    channels: &'static [u8],
    encoding: Encoding,
    channel_bytes: usize,
}

impl Format {
    pub fn all_supported() -> impl Iterator<Item = Self> {
        let with_order = |(order, _)| CHANNEL_TYPES.map(|(channel_type, ..)| Self { order, channel_type });
        ORDERS.into_iter().flat_map(with_order).filter(|format| format.pixel().is_ok())
    }

    pub fn pixel(self) -> Result<Pixel> {
        let order = ORDERS.iter().find(|known| known.0 == self.order);
        let channel = CHANNEL_TYPES.iter().find(|known| known.0 == self.channel_type);
        let is_packed = matches!(self.channel_type, cl::UNORM_SHORT_565..=cl::UNORM_INT_101010);
        let exists = match (self.order, channel) {
            (cl::RGB | cl::RGBx, _) => is_packed,
            (cl::BGRA | cl::ARGB | cl::ABGR | cl::sRGB..=cl::sBGRA, Some(&(_, _, bytes))) => bytes == 1,
            (cl::INTENSITY | cl::LUMINANCE, Some((_, encoding, _))) => {
                !matches!(encoding, Encoding::Signed | Encoding::Unsigned)
            }
            (cl::R..=cl::ABGR, Some(_)) => true,
            (order, _) => matches!(
                (order, self.channel_type),
                (cl::RGBA, cl::UNORM_INT_101010_2) | (cl::DEPTH_STENCIL, cl::UNORM_INT24)
            ),
        };
        require(exists, Error::InvalidImageFormatDescriptor)?;
        let (&(_, channels), &(_, encoding, bytes)) =
            order.zip(channel).ok_or(Error::ImageFormatNotSupported)?;
        Ok(Pixel { channels, encoding, channel_bytes: bytes.into() })
    }
}

impl Pixel {
    pub fn bytes(self) -> usize {
        self.channels.len() * self.channel_bytes
    }

    /// Converts a fill colour as `write_image` would. The first [`Self::bytes`] of the result count.
    pub fn encode(self, colour: [u32; 4]) -> [u8; 16] {
        let mut pixel = [0; 16];
        for (bytes, &channel) in pixel.chunks_exact_mut(self.channel_bytes).zip(self.channels) {
            let value = self.encode_channel(colour[usize::from(channel)]);
            bytes.copy_from_slice(&value.to_le_bytes()[..self.channel_bytes]);
        }
        pixel
    }

    fn encode_channel(self, bits: u32) -> u32 {
        let unsigned_max = u32::MAX >> (32 - 8 * self.channel_bytes);
        let signed_max = (unsigned_max / 2) as i32;
        let scaled = |min: i32, max: i32| {
            /// Adding this leaves no bits for a fraction.
            const ROUNDER: f32 = 12_582_912.0;
            let value = f32::from_bits(bits).clamp(-2.0, 2.0) * max as f32;
            ((value + ROUNDER - ROUNDER) as i32).max(min).min(max) as u32
        };
        match self.encoding {
            Encoding::SignedNormalized => scaled(-signed_max, signed_max),
            Encoding::UnsignedNormalized => scaled(0, unsigned_max as i32),
            Encoding::Signed => (bits as i32).max(-signed_max - 1).min(signed_max) as u32,
            Encoding::Unsigned => bits.min(unsigned_max),
            Encoding::Float if self.channel_bytes == 2 => to_half(bits),
            Encoding::Float => bits,
        }
    }
}

/// Rounds the bits of a `float` to those of the nearest `half`.
fn to_half(bits: u32) -> u32 {
    const INFINITY: u32 = 0x7c00;
    let (sign, magnitude) = (bits >> 16 & 0x8000, bits & 0x7fff_ffff);
    if magnitude > f32::INFINITY.to_bits() {
        return sign | INFINITY | 0x200;
    }
    let exponent = (magnitude >> 23) as i32 - 127 + 15;
    let significand = magnitude & 0x7f_ffff | 0x80_0000;
    let dropped = (13 + (1 - exponent).max(0)).min(25);
    let rounded = (significand + (1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    // The significand's leading bit adds the last 1 to the exponent.
    sign | ((((exponent - 1).max(0) as u32) << 10) + rounded).min(INFINITY)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Line,
    LineInBuffer,
    Lines,
    Plane,
    Planes,
    Volume,
}

/// Each shape's `cl_mem_object_type`, and its type in OpenCL C.
const SHAPES: [(Shape, u32, &str); 6] = [
    (Shape::Line, cl::MEM_OBJECT_IMAGE1D, "image1d_t"),
    (Shape::LineInBuffer, cl::MEM_OBJECT_IMAGE1D_BUFFER, "image1d_buffer_t"),
    (Shape::Lines, cl::MEM_OBJECT_IMAGE1D_ARRAY, "image1d_array_t"),
    (Shape::Plane, cl::MEM_OBJECT_IMAGE2D, "image2d_t"),
    (Shape::Planes, cl::MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t"),
    (Shape::Volume, cl::MEM_OBJECT_IMAGE3D, "image3d_t"),
];

impl Shape {
    pub fn from_object_type(object_type: u32) -> Option<Self> {
        SHAPES.iter().find(|shape| shape.1 == object_type).map(|shape| shape.0)
    }

    pub fn from_type_name(name: &str) -> Option<Self> {
        SHAPES.iter().find(|shape| shape.2 == name).map(|shape| shape.0)
    }

    pub fn object_type(self) -> u32 {
        SHAPES[self as usize].1
    }

    pub fn has_height(self) -> bool {
        matches!(self, Self::Plane | Self::Planes | Self::Volume)
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::Lines | Self::Planes)
    }

    pub fn has_slices(self) -> bool {
        self.is_array() || self == Self::Volume
    }

    /// The most columns, rows and slices that a device takes.
    pub fn limits(self, device: &bundle::Device) -> [usize; 3] {
        let (side, layers) = (device.max_image_2d, device.max_image_array);
        let limits = match self {
            Self::Line => [side, 1, 1],
            Self::LineInBuffer => [device.max_image_buffer, 1, 1],
            Self::Lines => [side, 1, layers],
            Self::Plane => [side, side, 1],
            Self::Planes => [side, side, layers],
            Self::Volume => [device.max_image_3d; 3],
        };
        limits.map(|limit| limit as usize)
    }
}

pub struct Image {
    pub shape: Shape,
    pub pixel: Pixel,
    pub layout: abi::Image,
}

impl Image {
    /// `pixels` lays out the whole image at `data`, with the layers of any array as slices.
    pub fn new(shape: Shape, format: Format, pixels: &Rect, data: *mut u8) -> Result<Self> {
        let pixel = format.pixel()?;
        let [row_bytes, rows, slices] = pixels.extent;
        let layout = abi::Image {
            data,
            row_pitch: pixels.row_pitch,
            slice_pitch: pixels.slice_pitch,
            width: (row_bytes / pixel.bytes()) as u32,
            height: rows as u32,
            depth: if shape.is_array() { 1 } else { slices as u32 },
            array_size: if shape.is_array() { slices as u32 } else { 1 },
            channel_order: format.order,
            channel_type: format.channel_type,
            pixel_bytes: pixel.bytes() as u32,
        };
        Ok(Self { shape, pixel, layout })
    }

    pub fn format(&self) -> Format {
        Format { order: self.layout.channel_order, channel_type: self.layout.channel_type }
    }

    /// The answer to `CL_IMAGE_SLICE_PITCH`.
    pub fn stated_slice_pitch(&self) -> usize {
        if self.shape.has_slices() { self.layout.slice_pitch } else { 0 }
    }

    /// The bytes of some pixels, in the API's coordinates, where a 1-D array's layers are rows.
    pub fn region(&self, origin: [usize; 3], region: [usize; 3]) -> Result<Rect> {
        let abi::Image { width, height, depth, array_size, row_pitch, slice_pitch, .. } = self.layout;
        let (size, row_pitch, slice_pitch) = match self.shape {
            Shape::Lines => ([width, array_size, 1], slice_pitch, 0),
            _ => ([width, height, depth * array_size], row_pitch, slice_pitch),
        };
        let inside =
            |dim: usize| origin[dim].checked_add(region[dim]).is_some_and(|end| end <= size[dim] as usize);
        require((0..3).all(inside), Error::InvalidValue)?;
        let in_bytes = |[x, y, z]: [usize; 3]| [x * self.pixel.bytes(), y, z];
        Rect::new(in_bytes(origin), in_bytes(region), row_pitch, slice_pitch)
    }
}
