//! The optimisations that can be switched off by name.

macro_rules! optimisations {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy)]
        pub enum Optimisation {
            $($(#[$doc])* $variant,)*
        }

        /// The optimisations that [`crate::Settings::disabled`] can name.
        pub const OPTIMISATIONS: &[&str] = &[$($name),*];
    };
}

optimisations! {
    /// Lanes along whichever dimension is contiguous in memory.
    AnyAxis = "any-axis",
    /// Vector accesses for clamped, divided and masked indices, behind a test.
    CheckedShapes = "checked-shapes",
    /// A version for buffers that do not overlap.
    DisjointBuffers = "disjoint-buffers",
    /// Any tiling for a kernel that cannot tell its groups apart.
    FreeTiles = "free-tiles",
    /// A version with no mask, several registers wide.
    FullGangs = "full-gangs",
    /// Guards and clamps tested once, before a full gang starts.
    Guesses = "guesses",
    /// Neighbouring accesses of one work-item as one.
    MergedAccesses = "merged-accesses",
    /// Several rows at once.
    Rows = "rows",
    /// Outputs past the caches.
    StreamingStores = "streaming-stores",
    /// Masks as wide as their data.
    WideMasks = "wide-masks",
}

impl Optimisation {
    pub fn name(self) -> &'static str {
        OPTIMISATIONS[self as usize]
    }

    pub fn is_on(self, settings: &crate::Settings) -> bool {
        !settings.disabled.contains(self.name())
    }
}
